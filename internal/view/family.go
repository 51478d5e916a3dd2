package view

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/transcript"
)

// AddFamily counts an agent's stored events, and those of all its descendants. It passes over a transcript that cannot be read.
func AddFamily(tally *event.Tally, store *transcript.Store, events []event.Event) (err error) {
	for _, e := range events {
		tally.Add(e)
	}
	for _, e := range events {
		if spawn, ok := e.(*event.Spawn); ok && tally.Account(spawn.ChildID) == nil {
			childEvents, readErr := store.Read(spawn.ChildID)
			err = errors.Join(err, readErr, AddFamily(tally, store, childEvents))
		}
	}
	return err
}

// Branches yields the agents below a root, depth first, each with the lines that join it to the tree.
// One whose parent does not come before it in the list hangs from the root.
func Branches(below []*event.Account) iter.Seq2[*event.Account, string] {
	children := map[string][]*event.Account{}
	for _, a := range below {
		parent := a.ParentID
		if _, listed := children[parent]; !listed {
			parent = ""
		}
		children[parent], children[a.ID] = append(children[parent], a), nil
	}
	return func(yield func(*event.Account, string) bool) {
		var walk func(id, above string) bool
		walk = func(id, above string) bool {
			for i, a := range children[id] {
				branch, below := "├─ ", "│  "
				if i == len(children[id])-1 {
					branch, below = "└─ ", "   "
				}
				if !yield(a, above+branch) || !walk(a.ID, above+below) {
					return false
				}
			}
			return true
		}
		walk("", "")
	}
}

// PrintFamily prints a line for the first agent of a tally and for each descendant, and then their total.
func PrintFamily(w io.Writer, tally *event.Tally) {
	if len(tally.Accounts) == 0 {
		return
	}
	describe := func(a *event.Account) string {
		line := fmt.Sprintf("%s %s · %s · %s in %s · %s", a.Agent, a.ID, a.Model, cmp.Or(a.Status, Unfinished), Duration(a.Duration), Spending(a.Totals))
		if a.Title != "" {
			line += " · " + plain.Line(a.Title, 40)
		}
		return plain.Line(line, 2*lineWidth)
	}
	fmt.Fprintln(w, describe(tally.Accounts[0]))
	for a, branch := range Branches(tally.Accounts[1:]) {
		fmt.Fprintln(w, branch+describe(a))
	}
	if len(tally.Accounts) > 1 {
		fmt.Fprintln(w, "total:", Spending(tally.Totals))
	}
}
