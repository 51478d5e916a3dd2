package trace

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/tidwall/gjson"

	"cadre/internal/event"
	"cadre/internal/plain"
)

// Kind says what a Line is about.
type Kind string

// The kinds. A changed call has other arguments, or another outcome.
const (
	SameCall    Kind = "call_same"
	AddedCall   Kind = "call_added"
	DroppedCall Kind = "call_dropped"
	ChangedCall Kind = "call_changed"
	OtherStatus Kind = "status"
	OtherAnswer Kind = "answer"
	OtherFile   Kind = "file"
)

// A Line is one row of two runs laid side by side.
type Line struct {
	Kind Kind `json:"kind"`
	// Agents leads from the root to the agent that the line is about.
	Agents []string `json:"agents"`
	// Turn is that of the later run, but for a dropped call.
	Turn   int    `json:"turn,omitempty"`
	Path   string `json:"path,omitempty"`
	Before *Side  `json:"before,omitempty"`
	After  *Side  `json:"after,omitempty"`
	Cause  string `json:"cause,omitempty"`
}

// A Side is what one of the runs had: a call, or else a status, an answer or a file's diff.
type Side struct {
	Tool    string          `json:"tool,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Summary string          `json:"summary,omitempty"`
	Outcome string          `json:"outcome,omitempty"`
	Text    Text            `json:"text,omitempty"`
}

// Compare aligns two runs of one task. Ids, times, costs, the paths of copies and the
// text of results are not compared. cause explains what nothing in the runs does.
func Compare(before, after *Trace, cause string) []Line {
	c := comparison{cause: cause}
	c.runs(before.Run, after.Run, nil)
	diffs := func(t *Trace) map[string]Text {
		byPath := map[string]Text{}
		for _, f := range t.Files {
			byPath[f.Path] = f.Diff
		}
		return byPath
	}
	was, is := diffs(before), diffs(after)
	for _, path := range keysOf(was, is) {
		if edits(was[path]) != edits(is[path]) {
			c.add(Line{Kind: OtherFile, Agents: []string{after.Run.Agent}, Path: path, Before: &Side{Text: was[path]}, After: &Side{Text: is[path]}})
		}
	}
	return c.lines
}

// edits returns a diff without the parts that move when others change the file elsewhere.
func edits(diff Text) string {
	var kept strings.Builder
	for line := range strings.Lines(neutral(string(diff))) {
		if line[0] != ' ' && line[0] != '@' && !strings.HasPrefix(line, "index ") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// neutral takes from text what may differ between two runs that do the same.
func neutral(text string) string {
	if text = Relative(strings.ReplaceAll(text, Project, Shadow)); strings.Contains(text, "agent") || strings.Contains(text, "$TEMP") {
		return madeUp().ReplaceAllLiteralString(text, "ID")
	}
	return text
}

// madeUp matches the names that cadre makes up anew in each run.
var madeUp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`agent\d{3}|\$TEMP/output-\d+`) })

type comparison struct {
	cause string
	lines []Line
}

func (c *comparison) add(line Line) {
	if line.Kind != SameCall {
		line.Cause = cmp.Or(Relative(line.Cause), c.cause)
	}
	c.lines = append(c.lines, line)
}

// A move is a call in its place in a run.
type move struct {
	*Call
	turn int
	// key is equal for calls that ask for the same, and kin for those that could be one call changed.
	key, kin string
}

func movesOf(r *Run) (moves []move) {
	for turn, call := range r.Calls() {
		var args any
		_ = json.Unmarshal(call.Args, &args) // Check has seen to that
		sorted, _ := json.Marshal(args)
		kin := strings.ToLower(call.Tool + " " + gjson.GetBytes(call.Args, "subagent_type").Str)
		moves = append(moves, move{call, turn, kin + neutral(string(sorted)), kin})
	}
	// The children of one reply run at once, so their order says nothing.
	for start, end := 0, 0; start < len(moves); start = max(end, start+1) {
		for end = start; end < len(moves) && moves[end].turn == moves[start].turn && strings.EqualFold(moves[end].Tool, "task"); {
			end++
		}
		slices.SortStableFunc(moves[start:end], func(a, b move) int { return cmp.Compare(a.key, b.key) })
	}
	return moves
}

// sharedOpening drops the calls of an opening that the other run's lacks. An @path is a call only if the
// file is there, which in a playback it need not be, and a command that makes other calls is a [Change].
func sharedOpening(moves, others []move) []move {
	return slices.DeleteFunc(slices.Clone(moves), func(m move) bool {
		return m.turn == 0 && !slices.ContainsFunc(others, func(o move) bool { return o.turn == 0 && o.key == m.key })
	})
}

func (m move) side() *Side {
	return &Side{Tool: m.Tool, Args: m.Args, Summary: m.Summary, Outcome: m.Outcome()}
}

// align calls pair for the moves that have the same name in both lists, and gap for the stretches between.
func align(was, is []move, name func(move) string, pair func(a, b move), gap func(a, b []move)) {
	names := func(moves []move) []string {
		list := make([]string, len(moves))
		for i, m := range moves {
			list[i] = name(m)
		}
		return list
	}
	// Where calls repeat, many alignments are equally short. The true one differs as late as it can.
	for ; len(was) > 0 && len(is) > 0 && name(was[0]) == name(is[0]); was, is = was[1:], is[1:] {
		pair(was[0], is[0])
	}
	i, j := 0, 0
	for _, d := range append(lcs.DiffLines(names(was), names(is)), lcs.Diff{Start: len(was), End: len(was), ReplStart: len(is), ReplEnd: len(is)}) {
		for ; i < d.Start; i, j = i+1, j+1 {
			pair(was[i], is[j])
		}
		gap(was[d.Start:d.End], is[d.ReplStart:d.ReplEnd])
		i, j = d.End, d.ReplEnd
	}
}

func (c *comparison) runs(before, after *Run, above []string) {
	agents := append(slices.Clip(above), after.Agent)
	was, is, turns := movesOf(before), movesOf(after), after.turns()
	was, is = sharedOpening(was, is), sharedOpening(is, was)
	pair := func(a, b move) { c.calls(a, b, agents) }
	unpaired := func(dropped, added []move) {
		for _, m := range dropped {
			line := Line{Kind: DroppedCall, Agents: agents, Turn: m.turn, Before: m.side()}
			if after.Status != before.Status && m.turn > turns {
				line.Cause = after.Reason
			}
			c.add(line)
		}
		for _, m := range added {
			c.add(Line{Kind: AddedCall, Agents: agents, Turn: m.turn, After: m.side()})
		}
	}
	align(was, is, func(m move) string { return m.key }, pair, func(a, b []move) {
		align(a, b, func(m move) string { return m.kin }, pair, unpaired)
	})

	if before.Status != after.Status {
		line := Line{Kind: OtherStatus, Agents: agents, Before: &Side{Text: Text(before.Status)}, After: &Side{Text: Text(after.Status)}, Cause: after.Reason}
		if after.Status == event.Completed && before.Reason != "" {
			line.Cause = "this no longer happens: " + before.Reason
		}
		c.add(line)
	}
	if strings.TrimSpace(neutral(string(before.Answer))) != strings.TrimSpace(neutral(string(after.Answer))) {
		c.add(Line{Kind: OtherAnswer, Agents: agents, Before: &Side{Text: before.Answer}, After: &Side{Text: after.Answer}})
	}
}

func (r *Run) turns() (n int) {
	for _, step := range r.Steps {
		if step.Type == Reply {
			n++
		}
	}
	return n
}

func (c *comparison) calls(was, is move, agents []string) {
	line := Line{Kind: ChangedCall, Agents: agents, Turn: is.turn, Before: was.side(), After: is.side()}
	bothDelegated := was.Child != nil && is.Child != nil
	switch {
	case was.key != is.key:
	case was.Outcome() == is.Outcome() || bothDelegated: // the child's own lines tell of a difference
		line.Kind = SameCall
	case is.Gate == Unanswered:
		line.Cause = "it now needs approval: " + is.Reason
	case is.Gate == Refused:
		line.Cause = is.Reason
	case is.Failed:
		line.Cause = plain.Line(string(is.Result), 300)
	case !was.Ran():
		line.Cause = "this no longer stops it: " + cmp.Or(was.Reason, plain.Line(string(was.Result), 300))
	default:
		line.Cause = "it no longer fails"
	}
	if c.add(line); bothDelegated {
		c.runs(was.Child, is.Child, agents)
	}
}
