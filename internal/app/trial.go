package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/config"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/tool"
	"cadre/internal/tools/mcp"
	"cadre/internal/tools/shell"
	"cadre/internal/tools/web"
	"cadre/internal/transcript"
	"cadre/internal/workspace"
)

// A Subject is an agent that is to be tried in shadows, with the agents that it may call. It is safe for concurrent use.
type Subject struct {
	Definition *agent.Definition
	// Options are those that it runs under.
	Options Options
	// Paths are those of the real project, and of the user.
	Paths Folders

	app    *App
	agents directory
	gate   *policy.Gate
}

// Subject finds the agent that o names. If tree is set, it holds another version of the
// project, and the agent files are read from there. Only the choices of agent, models,
// mode, rules and limits may differ from those that the app was opened with.
func (app App) Subject(o Options, tree string) (*Subject, error) {
	o.Mode = cmp.Or(o.Mode, policy.Auto)
	app.options = o
	agents, err := app.directoryIn(cmp.Or(tree, app.Paths.Project))
	if err != nil {
		return nil, err
	}
	def, err := agents.Find(o.Agent)
	return &Subject{Definition: def, Options: o, Paths: app.Folders(), app: &app, agents: agents, gate: app.gateFor(agents)}, err
}

// directoryIn reads the project's agent files from another tree. They are trusted only
// as the project's own are, and their hooks' scripts must be the project's too.
func (app *App) directoryIn(tree string) (directory, error) {
	move := func(path, from, to string) string {
		if rel, inside := fsutil.Rel(from, path); inside {
			return filepath.Join(to, rel)
		}
		return path
	}
	project, where := app.Paths.Project, app.CatalogOptions()
	where.Paths.Project, where.Paths.Dir = tree, move(app.Paths.Dir, project, tree)
	where.PluginDirs = nil
	for _, dir := range app.Folders().Plugins {
		where.PluginDirs = append(where.PluginDirs, move(dir, project, tree))
	}
	where.Trusts = func(path string, asks ...string) bool { return app.Trust.Grants(move(path, tree, project), asks...) }
	agents, err := catalog.Load(where)
	if err != nil {
		return directory{}, err
	}
	for _, def := range agents.Agents() {
		for _, p := range def.Processors {
			for i, script := range p.Scripts {
				p.Scripts[i].Path = move(script.Path, tree, project)
			}
		}
	}
	return directory{Catalog: agents, trustAll: app.options.Trust}, nil
}

// Folders are those that tie text to one machine.
type Folders struct {
	config.Paths
	// Plugins holds those that --plugin-dir names.
	Plugins []string
}

// Folders returns the user's.
func (app *App) Folders() Folders {
	f := Folders{Paths: app.Paths}
	for _, dir := range app.options.PluginDirs {
		f.Plugins = append(f.Plugins, fsutil.Abs(app.Paths.Dir, dir))
	}
	return f
}

// Model returns the model that the subject would run on.
func (s *Subject) Model() (*llm.Model, error) {
	choice, err := s.app.chooseModels(context.Background(), s.Definition, nil)
	if err != nil {
		return nil, err
	}
	return choice.models[0], nil
}

// In returns the subject with another working directory in the project.
func (s Subject) In(dir string) *Subject {
	moved := *s.app
	moved.Paths.Dir, s.Paths.Dir, s.app = dir, dir, &moved
	return &s
}

// Hold keeps a model server that cadre starts running from one trial to the next, until release is called.
func (s *Subject) Hold() (release func() error) { return s.app.Providers.Hold() }

// NamesModel reports whether a word is plainly the name of a model that can be used here.
func (app *App) NamesModel(name string) bool {
	within, err := app.chooseModels(context.Background(), &agent.Definition{}, nil)
	if err != nil {
		return strings.Contains(name, "/") // so that the error is about the model
	}
	_, notice, err := app.Providers.Resolve(name, within.models[0])
	return err == nil && notice == ""
}

// DefaultModels returns the models that the environment or the config names, as written.
func (s *Subject) DefaultModels() []string {
	if names := s.app.usualNames(); names[0] != "" {
		return names
	}
	return nil
}

// A Shadow is a throw-away copy of the project, for one run of a subject.
type Shadow struct {
	*workspace.Shadow
	subject *Subject
	place   engine.Place
	// Redact replaces the secrets in text. It is set once Run has been called.
	Redact func(string) string
}

// Shadow copies the project as it stands or, if empty is set, makes a project with no files. The caller must discard it.
func (s *Subject) Shadow(ctx context.Context, empty bool) (*Shadow, error) {
	place := engine.Place{Project: s.app.Paths.Project, Dir: s.app.Paths.Dir, Gate: s.gate}
	store, origin := s.app.copies(s.gate), place.Project
	if empty {
		origin, place.Dir = "", place.Project
	}
	shadow, err := store.Shadow(ctx, origin)
	if err != nil {
		return nil, fmt.Errorf("cannot make a shadow of the project: %w", err)
	}
	place = placeIn(place, shadow.Dir(), s.gate.InShadow(shadow.Dir(), store.Mirrors))
	if err := makeDir(place); err != nil {
		return nil, errors.Join(err, shadow.Discard())
	}
	return &Shadow{Shadow: shadow, subject: s, place: place}, nil
}

// A Trial is one task for a subject, and the means to watch it.
type Trial struct {
	Task string
	Face Face
	// Conductor and Playback may be nil.
	Conductor engine.Conductor
	Playback  *Playback
	// Outfit sees each agent's kit before it is used, and may change it. The stages are the agent's processors, inherited ones too.
	Outfit func(a *engine.Agent, kit *engine.Kit, stages []agent.Processor)

	shadow *Shadow
}

// A Playback makes a trial reach for nothing outside. Its Outfit must replace every kit's models and tools.
type Playback struct {
	NewID func(parent *engine.Agent, callID string) string
	// Approved names the calls that a person approved.
	Approved func(callID string) bool
	// Plays names the hooks that the recording stands in for, which are left out of the kits.
	Plays func(*agent.Definition, agent.Processor) bool
	// Command is what an MCP server made of the task, if that names one of its prompts.
	Command string
	// CanConfine is what the gate is to believe of the machine.
	CanConfine bool
}

// Run has the subject do a task. Its processes have ended when Run returns, and its
// transcripts and notes go with the shadow. An error means that no work began.
func (s *Shadow) Run(ctx context.Context, trial Trial) (engine.Outcome, error) {
	app := *s.subject.app
	app.Store, app.notes = transcript.NewStore(s.Private()), filepath.Join(s.Private(), "memory")
	if err := os.CopyFS(app.notes, os.DirFS(s.subject.app.notes)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return engine.Outcome{}, fmt.Errorf("cannot copy the agents' notes: %w", err)
	}
	if trial.shadow = s; trial.Playback != nil {
		app.standIn = &llm.Model{}
	}
	c := app.NewConversation(trial.Face)
	c.trial, c.tools, s.Redact = &trial, claiming(c.tools, s.Claim), c.processors.Redact
	defer c.Close()
	return c.prompt(ctx, s.subject.agents, &event.Prompt{Text: trial.Task})
}

// stage moves a session to the shadow.
func (t *Trial) stage(session *engine.Session) {
	session.Place, session.Conductor = t.shadow.place, t.Conductor
	if p := t.Playback; p != nil {
		session.NewID, session.Approved, session.Unqueued = p.NewID, p.Approved, true
		session.Place.Gate = session.Place.Gate.AsIfConfined(p.CanConfine)
	}
}

// plays reports whether the conversation is a playback, which must start no server and reach no network.
func (c *Conversation) plays() bool { return c.trial != nil && c.trial.Playback != nil }

func (c *Conversation) unplayed(def *agent.Definition, stages []agent.Processor) []agent.Processor {
	return slices.DeleteFunc(slices.Clone(stages), func(p agent.Processor) bool { return c.plays() && c.trial.Playback.Plays(def, p) })
}

// WithStandIns adds to tools those of the named ones that a recording's machine had, and this one
// lacks or has not connected to. They can be judged, but not run.
func WithStandIns(tools []tool.Tool, names []string, aliases map[string]string) []tool.Tool {
	for _, name := range names {
		if slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == name }) {
			continue
		}
		switch {
		case name == "python" || name == "applescript":
			tools = append(tools, tool.Tool{Spec: llm.ToolSpec{Name: name}, Kind: policy.Execute, Prepare: func(env tool.Env, args json.RawMessage) (tool.Plan, error) {
				source := gjson.GetBytes(args, "[code,script].0").Str
				return tool.Plan{Action: policy.Action{Command: source, Dir: env.Dir}, Args: args, Summary: source}, nil
			}})
		case name == "web_search":
			tools = append(tools, web.NewSearch(web.Network{}, config.Search{BaseURL: "https://search.invalid"}, ""))
		case strings.HasPrefix(name, "mcp"):
			standIn := mcp.StandIn(name)
			standIn.RealName = aliases[name]
			tools = append(tools, standIn)
		}
	}
	return tools
}

// Gate returns the gate that judged the run's calls.
func (s *Shadow) Gate() *policy.Gate { return s.place.Gate }

// Check runs an eval's command in the shadow, confined as an agent's would be.
func (s *Shadow) Check(ctx context.Context, command string, seconds float64) (tool.Output, error) {
	authority := policy.Authority{Mode: policy.Auto, Inherited: policy.Bounds{UserDeny: s.subject.Options.Deny}}
	confinement := s.place.Gate.Confine(authority, policy.Action{})
	if confinement == nil && !s.subject.Options.Trust {
		return tool.Output{}, errors.New("this system cannot confine commands; pass --trust to run those of an eval file")
	}
	runner := sandbox.NewRunner(s.subject.app.KeyVariables())
	defer runner.Close()
	args, _ := json.Marshal(map[string]any{"command": command, "timeout": seconds}) // plain data
	plan, err := shell.New(runner)[0].Prepare(tool.Env{Dir: s.place.Dir}, args)
	if err != nil {
		return tool.Output{}, err
	}
	return plan.Run(ctx, tool.Grant{Confinement: confinement})
}
