package app

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/llm"
	"cadre/internal/provider"
)

// A lineup is a model and its fallbacks, with what to tell the user about the choice.
type lineup struct {
	models  []*llm.Model
	notices []string
}

// DefaultModel returns the model of a conversation whose agent names none, among those that FindModels has found.
func (app *App) DefaultModel() (*llm.Model, error) {
	choice, err := app.knownModels(&agent.Definition{}, nil)
	if err != nil {
		return nil, err
	}
	return choice.models[0], nil
}

// FindModels asks the local servers what they have: all of them if no
// provider is set up, and otherwise those that the user has mentioned.
func (app *App) FindModels() { app.Providers.Discover(context.Background(), app.lacksProvider()) }

// ReadyModels yields the known models of the providers that are set up, each as PROVIDER/ID.
func (app *App) ReadyModels() iter.Seq2[string, provider.ModelInfo] {
	return func(yield func(string, provider.ModelInfo) bool) {
		for _, p := range app.Providers.List() {
			for _, m := range p.Models {
				if p.Ready && !yield(p.Name+"/"+m.ID, m) {
					return
				}
			}
		}
	}
}

func (app *App) lacksProvider() bool {
	_, _, err := app.Providers.Resolve("", nil)
	return errors.Is(err, provider.ErrNoProvider)
}

// chooseModels is knownModels, after a look for local servers if nothing else would do.
func (app *App) chooseModels(ctx context.Context, def *agent.Definition, past *engine.Past) (lineup, error) {
	choice, err := app.knownModels(def, past)
	if err == nil || !app.lacksProvider() {
		return choice, err
	}
	if app.Providers.Discover(ctx, true); ctx.Err() != nil {
		return lineup{}, ctx.Err()
	}
	return app.knownModels(def, past)
}

// knownModels picks the conversation's models: from the flag, else those that it has
// been using, else the agent's own, else the user's default. It contacts no server.
func (app *App) knownModels(def *agent.Definition, past *engine.Past) (lineup, error) {
	usual, usualErr := app.resolve(app.usualNames(), nil)
	var within *llm.Model
	if usualErr == nil {
		within = usual.models[0]
	}
	switch {
	case len(app.options.Models) > 0:
		choice, err := app.resolve(app.options.Models, within)
		if err != nil || len(choice.notices) > 0 {
			// The user asked for this model by name, so no other will do.
			return app.resolve(app.options.Models, nil)
		}
		return choice, nil
	case past != nil && slices.Equal(def.Models, past.Definition.Models):
		return app.resolve(past.LastRun.Models, nil)
	case len(def.Models) == 0:
		return usual, usualErr
	case usualErr != nil && !strings.Contains(def.Models[0], "/"):
		return lineup{}, usualErr
	}
	return app.ownModels(def, within)
}

// ownModels resolves the models that an agent names. An untrusted project cannot have cadre start a server.
func (app *App) ownModels(def *agent.Definition, within *llm.Model) (lineup, error) {
	if !def.Untrusted || !slices.ContainsFunc(def.Models, provider.StartsServer) {
		return app.resolve(def.Models, within)
	}
	names := slices.DeleteFunc(slices.Clone(def.Models), provider.StartsServer)
	if len(names) == 0 {
		names = []string{"inherit"}
	}
	choice, err := app.resolve(names, within)
	choice.notices = append(choice.notices, def.Name+" names a model that cadre would have to start a server for, "+
		"and its project is not trusted; `cadre trust` shows that and allows it")
	return choice, err
}

func (app *App) usualNames() []string {
	if names := strings.TrimSpace(os.Getenv("CADRE_MODEL")); names != "" {
		return strings.Split(names, ",")
	}
	if len(app.Config.Models) > 0 {
		return app.Config.Models
	}
	return []string{""}
}

// resolve keeps the names that stand for a model here. It fails, or falls back
// to within, only if there is none.
func (app *App) resolve(names []string, within *llm.Model) (lineup, error) {
	if app.standIn != nil {
		return lineup{models: []*llm.Model{app.standIn}}, nil
	}
	var found, standIn lineup
	var firstErr error
	for _, name := range names {
		model, notice, err := app.Providers.Resolve(strings.TrimSpace(name), within)
		switch {
		case err != nil:
			firstErr = cmp.Or(firstErr, err)
			found.notices = append(found.notices, "skipping the model "+name+": "+err.Error())
		case notice != "":
			standIn = lineup{[]*llm.Model{model}, []string{notice}}
		case !slices.ContainsFunc(found.models, func(m *llm.Model) bool { return m.Name() == model.Name() }):
			found.models = append(found.models, model)
		}
	}
	switch {
	case len(found.models) > 0:
		return found, nil
	case len(standIn.models) > 0:
		return standIn, nil
	}
	return lineup{}, firstErr
}

// NamesModel reports whether a word is plainly the name of a model that can be used here.
func (app *App) NamesModel(name string) bool {
	within, err := app.chooseModels(context.Background(), &agent.Definition{}, nil)
	if err != nil {
		return strings.Contains(name, "/") // so that the error is about the model
	}
	_, notice, err := app.Providers.Resolve(name, within.models[0])
	return err == nil && notice == ""
}
