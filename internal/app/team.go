package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/policy"
	"cadre/internal/team"
)

// Teams reads the team files.
func (r *Roster) Teams() (team.Library, error) { return team.Load(r.app.Paths, r.Find) }

// RunTeam gives a task to a team. With no task, or as the first work after --resume, it goes on with the
// team's last job, and what completed before is not done again. An error means that no work began.
func (c *Conversation) RunTeam(ctx context.Context, name string, task *event.Prompt) (engine.Outcome, error) {
	agents, err := c.reload()
	if err != nil {
		return engine.Outcome{}, err
	}
	past, err := c.reopen()
	if err != nil {
		return engine.Outcome{}, err
	}
	if task != nil {
		task.Attachments = slices.Concat(c.shellOutput, task.Attachments)
	}
	job := &team.Job{Task: task, Resume: agents.resumeAs}
	if past != nil {
		if last := past.Prompt; last != nil && last.Team {
			name, job.Task = cmp.Or(name, last.To), cmp.Or(task, last)
		}
		if o := c.app.options; task == nil || o.Resume != "" || o.Continue {
			job.Earlier = past.Steps
		}
	}
	if job.Team, err = c.findTeam(agents, name); job.Task == nil {
		err = errors.New("that conversation did not end with a team's work; give the team's name and the task")
	}
	if err != nil {
		past.Close()
		return engine.Outcome{}, err
	}
	notices := c.app.superviseUntrusted(job.Team)
	if job.Lead, err = c.root(ctx, agents, past, "team "+job.Team.Name+": "+job.Task.Text); err != nil {
		return engine.Outcome{}, err
	}
	prompt := &event.Prompt{Text: job.Task.Text, Attachments: job.Task.Attachments, To: job.Team.Name, Team: true}
	return job.Lead.Lead(ctx, prompt, func(ctx context.Context) (engine.Outcome, error) {
		for _, notice := range notices {
			job.Lead.Notify("%s", notice)
		}
		return job.Run(ctx), nil
	}), nil
}

// findTeam also makes sure that each step could start, so that none fails late for what was known early.
func (c *Conversation) findTeam(agents directory, name string) (*team.Team, error) {
	gate, user := c.app.gateFor(agents), c.app.rootAuthority(policy.Profile{}, policy.Auto)
	library, err := team.Load(c.app.Paths, func(name string) (*agent.Definition, error) {
		def, err := agents.Find(name)
		if err != nil {
			return nil, err
		}
		// A rule against this agent binds a team. One against the whole task tool is for models.
		decision := gate.Judge(user, policy.Action{Tool: "task", Kind: policy.Delegate, Agent: def.Name})
		if decision.Verdict == policy.Deny && gate.Offers(user, "task", policy.Delegate) {
			return nil, errors.New(decision.Reason + ": " + decision.Remedy)
		}
		_, err = c.processors.Pipeline(def, def.Processors)
		return def, err
	})
	if err != nil {
		return nil, err
	}
	return library.Find(name)
}

// superviseUntrusted keeps a cloned team file from giving its own prompts to the user's autonomous agents.
func (app *App) superviseUntrusted(t *team.Team) (notices []string) {
	for _, step := range t.Steps {
		if t.Source != agent.Project || step.Agent.Profile.Trust != policy.Autonomous ||
			app.Trust.Grants(t.Path, fmt.Sprintf("the step %s runs %s, which acts without asking", step.ID, step.Agent.Name)) {
			continue
		}
		supervised := *step.Agent
		supervised.Profile.Trust = policy.Supervised
		step.Agent = &supervised
		notices = append(notices, fmt.Sprintf("%s is not trusted, so its step %s runs supervised; `cadre trust` allows its autonomy", t.Path, step.ID))
	}
	return notices
}
