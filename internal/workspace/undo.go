package workspace

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// UndoOptions say which step to take, and how.
type UndoOptions struct {
	// Redo takes back the last undo.
	Redo bool
	// DryRun only says what would happen.
	DryRun bool
	// All includes the files that changed while none of the prompt's calls ran.
	All bool
	// Conversation, if set, passes over the prompts of all others.
	Conversation string
}

// An Outcome is what an undo or redo did with one prompt's changes.
type Outcome struct {
	Prompt Prompt `json:"prompt"`
	// Files are sorted by path.
	Files []FileOutcome `json:"files"`
}

// An Effect is what happened to a path.
type Effect string

// The effects.
const (
	Restored   Effect = "restored"
	Removed    Effect = "removed"
	Merged     Effect = "merged"   // changes made since are kept
	Conflicted Effect = "conflict" // it is left as it is
	Doubtful   Effect = "doubtful" // it is left as it is, since the change may be the user's
	LeftOut    Effect = "left_out" // its content was not kept
)

// A FileOutcome is what happened to one file or link.
type FileOutcome struct {
	// Path has slashes. It is relative, unless it is outside the project.
	Path   string `json:"path"`
	Effect Effect `json:"effect"`
	Reason string `json:"reason,omitempty"`
	// Content is a file that holds what could not be put there.
	Content string `json:"content_file,omitempty"`
}

// A Step is a prompt that changed files.
type Step struct {
	Prompt Prompt   `json:"prompt"`
	Undone bool     `json:"undone"`
	Paths  []string `json:"paths"`
}

// Steps returns the prompts that can be undone or redone, the latest first.
func (h *History) Steps(ctx context.Context) (steps []Step, err error) {
	err = h.locked(ctx, func() error {
		for _, name := range h.stepNames() {
			s, err := h.loadStep(name)
			if err != nil {
				return err
			}
			paths := slices.AppendSeq([]string{}, maps.Keys(s.leftOut))
			for path, before := range s.before {
				if isShown(before, s.after[path]) {
					paths = append(paths, filepath.ToSlash(path))
				}
			}
			slices.Sort(paths)
			steps = append(steps, Step{Prompt: s.Prompt, Undone: s.state == undone, Paths: paths})
		}
		return nil
	})
	return steps, err
}

// isShown is false of a folder that only came or went, since its files tell that.
func isShown(before, after entry) bool {
	return before.unlessFolder().exists() || after.unlessFolder().exists() || before.exists() && after.exists()
}

// Undo takes back the latest prompt that is not undone yet. It returns nil if there is none.
// If it is interrupted, it can be repeated, or taken back.
func (h *History) Undo(ctx context.Context, o UndoOptions) (outcome *Outcome, err error) {
	err = h.locked(ctx, func() error {
		s, err := h.choose(o)
		if s == nil {
			return err
		}
		u := &undoer{History: h, step: s, files: map[string]FileOutcome{}, ours: tree{}, result: tree{}}
		if u.editor, err = h.store.edit(h.project); err != nil {
			return err
		}
		defer u.root.Close()
		if err := u.run(ctx, o); err != nil {
			return err
		}
		outcome = &Outcome{Prompt: s.Prompt, Files: []FileOutcome{}}
		for _, path := range slices.Sorted(maps.Keys(u.files)) {
			outcome.Files = append(outcome.Files, u.files[path])
		}
		return nil
	})
	if isFull(err) {
		err = fmt.Errorf("%w: make room, and run it again", err)
	}
	return outcome, err
}

func (h *History) choose(o UndoOptions) (chosen *step, err error) {
	for _, name := range h.stepNames() {
		switch s, err := h.loadStep(name); {
		case err != nil && (!o.Redo || chosen == nil):
			return nil, err
		case err != nil || o.Conversation != "" && s.Conversation != o.Conversation:
		case !o.Redo && s.state != undone:
			return s, nil
		case o.Redo && s.state != done && (chosen == nil || s.moved > chosen.moved):
			chosen = s
		}
	}
	return chosen, nil
}
