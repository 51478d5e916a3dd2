// Package local finds the models that run on this machine: those of a server
// that is running, and those that cadre starts llama-server for.
package local

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cadre/internal/provider/wire"
)

// A Server is one kind of program that serves models.
type Server interface {
	// Models lists the models that can chat. It loads none.
	Models(ctx context.Context, s *wire.Service) ([]Model, error)
	// Load has a model loaded, and returns the window that the server gave it, or zero if it does not say.
	Load(ctx context.Context, s *wire.Service, id string, progress func(string)) (window int, err error)
	// Advice says how to get a model that takes tools, and how to give one a larger window.
	Advice() (getModel, widen string)
}

// A Model is one that a server has.
type Model struct {
	ID string
	// Window is known only while the model is Loaded.
	Window        int
	Bytes         int64
	Loaded, Tools bool
	// Remote says that the server only passes requests on to a hosted service.
	Remote bool
}

// Best returns the index of the model to work with, or -1. It takes tools and runs on
// this machine. A loaded one comes first, then one made for code, then the largest.
func Best(models []Model) int {
	rank := func(m Model) []int64 {
		name := strings.ToLower(m.ID)
		return []int64{one(m.Loaded), one(strings.Contains(name, "code") || strings.Contains(name, "devstral")), m.Bytes}
	}
	best := -1
	for i, m := range models {
		if m.Tools && !m.Remote && (best < 0 || slices.Compare(rank(m), rank(models[best])) > 0) {
			best = i
		}
	}
	return best
}

func one(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// WarnIfNarrow tells of a window that leaves an agent little room, after its prompt and tools.
func WarnIfNarrow(id string, window int, fix string, tell func(string)) {
	const leastWindow = 16384
	if window < leastWindow {
		tell(fmt.Sprintf("%s has a window of only %d tokens, which leaves an agent little room; %s", id, window, fix))
	}
}

// prompt is how long a server has for a question that takes it no work.
func prompt(s *wire.Service) time.Duration { return min(3*time.Second, s.Patience()) }
