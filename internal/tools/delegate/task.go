// Package delegate has the tools with which an agent finds, calls and manages others.
package delegate

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"iter"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

//go:embed task.txt
var taskDescription string

const defaultAgent = "general"

// A Directory knows the agents that exist.
type Directory interface {
	// Agents returns every usable agent, the most local first.
	Agents() []*agent.Definition
	// Lookup returns the usable agent of that name, or nil.
	Lookup(name string) *agent.Definition
	// Callable returns the named agent, or says why it cannot be a child.
	Callable(name string) (*agent.Definition, error)
	// Resume says how to go on with a child that ran as stored.
	Resume(stored *agent.Definition) (engine.Launch, error)
}

// A delegator is the tools of one agent.
type delegator struct {
	parent    *engine.Agent
	directory Directory
}

// New returns the tools with which parent delegates. They are not offered if there is nobody that it may call.
func (r *Factory) New(parent *engine.Agent) []tool.Tool {
	d := &delegator{parent, r.directory}
	var listing string
	if parent.MayDelegate() {
		listing = r.listing(parent.Authority, d.children())
	}
	return d.tools(listing)
}

// Samples returns the tools of [Factory.New], to be named but not run. It stops at the first child, where a listing takes all.
func Samples(gate *policy.Gate, parent policy.Authority, directory Directory) []tool.Tool {
	for def := range Children(gate, parent, directory) {
		return new(delegator).tools(def.Name)
	}
	return new(delegator).tools("")
}

// Starting describes the start of a child to the gate.
func Starting(child *agent.Definition) policy.Action {
	return policy.Action{Tool: "task", Kind: policy.Delegate, Agent: child.Name, AgentProfile: child.Profile}
}

// Has reports whether the named tool is one of this package's.
func Has(name string) bool { return name == "task" || name == "agents" }

func (d *delegator) tools(listing string) []tool.Tool {
	task := tool.New("task", policy.Delegate, taskDescription+listing, d.planTask)
	agents := tool.New("agents", policy.Internal, agentsDescription, d.planAgents)
	task.Concurrent, task.Unlisted, agents.Unlisted = true, listing == "", listing == ""
	return []tool.Tool{task, agents}
}

func (d *delegator) children() iter.Seq[*agent.Definition] {
	return Children(d.parent.Gate, d.parent.Authority, d.directory)
}

type taskArgs struct {
	Description  string `json:"description,omitempty" help:"A few words, for the user"`
	Prompt       string `json:"prompt" help:"The whole brief: goal, known facts, what to return. It sees nothing else."`
	Agent        string `json:"subagent_type,omitempty" alias:"agent,agent_type"`
	Resume       string `json:"resume,omitempty" help:"An agentId, to continue that agent with its history" alias:"task_id,agent_id"`
	Background   bool   `json:"background,omitempty" help:"Go on meanwhile. You are told when it ends." alias:"run_in_background"`
	Isolation    string `json:"isolation,omitempty" help:"Work in a copy of the tree, merged back on completion" enum:"worktree,none"`
	Thoroughness string `json:"thoroughness,omitempty" enum:"quick,medium,very thorough"`
}

func (d *delegator) planTask(env tool.Env, args taskArgs) (tool.Plan, error) {
	if strings.TrimSpace(args.Prompt) == "" {
		return tool.Plan{}, errors.New("prompt is empty: say what the agent should do")
	}
	args.Resume = strings.TrimSpace(args.Resume)
	launch, err := d.choose(args)
	if err != nil {
		return tool.Plan{}, err
	}
	if args.Isolation == string(agent.Worktree) {
		launch.Definition = launch.Definition.Isolated()
	}
	launch.Title, launch.Background = cmp.Or(args.Description, args.Prompt), args.Background
	prompt := &event.Prompt{Text: args.Prompt}
	if args.Thoroughness != "" {
		prompt.Text += "\n\nThoroughness: " + args.Thoroughness
	}
	def := launch.Definition
	return tool.Plan{
		Action:  Starting(def),
		Summary: def.Name + ": " + plain.Line(launch.Title, 100),
		Run: func(ctx context.Context, _ tool.Grant) (_ tool.Output, err error) {
			if args.Resume != "" {
				if launch.Past, err = engine.Reopen(d.parent.Session.Store, args.Resume); err != nil {
					return tool.Output{}, err
				}
			}
			child, err := d.parent.Start(ctx, env.CallID, launch, prompt)
			if err != nil {
				return tool.Output{}, err
			}
			if args.Background {
				return tool.Output{Text: "It is working in the background, and you will be told when it ends.\n\nagentId: " + child.ID}, nil
			}
			outcome := child.Wait()
			return tool.Output{Text: outcome.Report(), Failed: outcome.Status != event.Completed}, nil
		},
	}, nil
}

// choose returns the agent to run. A resumed one stays what it was, whatever name comes with its id.
func (d *delegator) choose(args taskArgs) (engine.Launch, error) {
	if args.Resume == "" {
		def, err := d.directory.Callable(cmp.Or(strings.TrimSpace(args.Agent), defaultAgent))
		return engine.Launch{Definition: def}, err
	}
	events, err := d.parent.Session.Store.Read(args.Resume)
	if err != nil {
		return engine.Launch{}, err
	}
	stored := engine.Remember(events)
	if stored.Definition == nil || !stored.WasChild {
		return engine.Launch{}, fmt.Errorf("%s is not a sub-agent that can be resumed; start a new one", args.Resume)
	}
	if d.spawned(args.Resume) == nil && !d.mayAdopt() {
		return engine.Launch{}, fmt.Errorf("you can resume only the agents that you started, and %s is not one", args.Resume)
	}
	return d.directory.Resume(stored.Definition)
}

// mayAdopt reports whether the parent may resume another conversation's children.
// Their history may hold what it is not allowed to read, unless nothing is denied to it.
func (d *delegator) mayAdopt() bool {
	bounds := d.parent.Authority.BoundsFor("")
	return d.parent.Parent == nil && len(bounds.UserDeny)+len(bounds.Deny) == 0
}
