package engine

import (
	"context"
	"errors"

	"cadre/internal/llm"
)

// loadModel has the agent's model loaded, if it is one that must be, so that its window is known.
func (a *Agent) loadModel(ctx context.Context) error {
	for a.Model().Load != nil {
		loaded := *a.Model()
		window, err := loaded.Load(ctx, func(progress string) { a.Notify("%s", progress) })
		if err == nil {
			loaded.Window, loaded.Load = window, nil
			a.kit.Models = append([]*llm.Model{&loaded}, a.kit.Models[1:]...) // other agents share the old list
		} else if !a.fallBack(err) {
			return err
		}
	}
	return nil
}

// fallBack moves on to the next model, if there is one and err says that this one is unavailable.
func (a *Agent) fallBack(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != llm.Transient && failure.Kind != llm.Permanent || len(a.kit.Models) == 1 {
		return false
	}
	a.kit.Models = a.kit.Models[1:]
	a.Notify("%v; falling back to %s", err, a.Model().Name())
	return true
}
