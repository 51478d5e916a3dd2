package app

import (
	"cmp"
	"context"
	"path/filepath"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/fsutil"
	"cadre/internal/llm"
	"cadre/internal/policy"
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

// DefaultModels returns the models that the environment or the config names, as written.
func (s *Subject) DefaultModels() []string {
	if names := s.app.usualNames(); names[0] != "" {
		return names
	}
	return nil
}
