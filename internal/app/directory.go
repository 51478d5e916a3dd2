package app

import (
	"fmt"

	"cadre/internal/agent"
	"cadre/internal/catalog"
	"cadre/internal/engine"
)

// directory answers the questions that delegation and resuming ask of the catalogue.
type directory struct {
	*catalog.Catalog
	trustAll bool
}

func (app *App) directory() (directory, error) {
	agents, err := catalog.Load(app.CatalogOptions())
	return directory{agents, app.options.Trust}, err
}

func (d directory) Callable(name string) (*agent.Definition, error) {
	def, err := d.Find(name)
	if err == nil && def.Mode == agent.Primary {
		return nil, fmt.Errorf("%s is a primary agent, and cannot be called by another; run it with --agent %[1]s, or set its mode to all", def.Name)
	}
	return def, err
}

// Current applies changes to a root agent's own file. If that file is gone, the
// stored definition stands: another agent of the same name may have wider access.
func (d directory) Current(stored *agent.Definition) (*agent.Definition, error) {
	now, err := d.sameFile(stored)
	if now == nil && err == nil {
		return d.resumeAs(stored, nil).Definition, nil
	}
	return now, err
}

// Resume gives a child the definition that it had.
func (d directory) Resume(stored *agent.Definition) (engine.Launch, error) {
	now, err := d.sameFile(stored)
	return d.resumeAs(stored, now), err
}

// sameFile returns what the file of a stored agent defines today, or nil.
func (d directory) sameFile(stored *agent.Definition) (*agent.Definition, error) {
	e, err := d.Entry(stored.Name)
	if err != nil || e.Source != stored.Source || e.Path != stored.Path && !d.SamePluginFile(e.Path, stored.Path) {
		return nil, nil
	}
	return d.Find(stored.Name)
}

// resumeAs binds a stored agent by what its file says now, which is nil if the file is gone.
// Trust is given to a file as it stands, so whatever needs trust comes from there, not from the transcript.
func (d directory) resumeAs(stored, now *agent.Definition) engine.Launch {
	switch {
	case now != nil:
		return engine.Launch{Definition: stored.TrustedAs(now), Bounds: now.Profile.Beyond(stored.Profile)}
	case stored.Source == agent.Project && !d.trustAll, d.SamePluginFile(stored.Path, stored.Path): // a plugin that is gone has no say
		return engine.Launch{Definition: agent.Distrust(stored)}
	}
	return engine.Launch{Definition: stored}
}
