package app

import (
	"context"
	"path/filepath"
	"slices"

	"cadre/internal/policy"
	"cadre/internal/workspace"
)

// UndoOptions say which step to take, and how.
type UndoOptions = workspace.UndoOptions

// An UndoResult says what an undo or redo did.
type UndoResult struct {
	// Outcome is nil if there was nothing to take back.
	*workspace.Outcome
	Redo   bool `json:"redo"`
	DryRun bool `json:"dry_run"`
}

// Undo takes back the file changes of the latest prompt that made any, and is not undone yet.
func (app *App) Undo(ctx context.Context, o UndoOptions) (UndoResult, error) {
	outcome, err := app.history(app.gate()).Undo(ctx, o)
	return UndoResult{Outcome: outcome, Redo: o.Redo, DryRun: o.DryRun}, err
}

// UndoSteps returns the prompts that changed files, the latest first.
func (app *App) UndoSteps(ctx context.Context) ([]workspace.Step, error) {
	return app.history(app.gate()).Steps(ctx)
}

func (app *App) history(gate *policy.Gate) *workspace.History {
	return workspace.NewHistory(filepath.Join(app.Paths.Records(), "undo"), app.Paths.Project, gate.IsPrivate)
}

// Complete reports whether there was a prompt to take back, and none of its changes had to stay.
func (r UndoResult) Complete() bool {
	return r.Outcome != nil && !slices.ContainsFunc(r.Files, func(f workspace.FileOutcome) bool {
		return f.Effect == workspace.Conflicted || f.Effect == workspace.LeftOut || f.Effect == workspace.Doubtful && r.Prompt.Killed
	})
}
