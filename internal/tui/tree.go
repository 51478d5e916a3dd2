package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/tui/console"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// A node is a row of the tree of sub-agents.
type node struct {
	*event.Account
	branch string
}

// nodes returns the sub-agents that run or, with all, also those that have ended.
func (s *screen) nodes(all bool) (nodes []node) {
	accounts := slices.DeleteFunc(s.crew.children(), func(a *event.Account) bool { return !all && a.Status != "" })
	for account, branch := range view.Branches(accounts) {
		nodes = append(nodes, node{account, branch})
	}
	return nodes
}

func (s *screen) isWaiting(id string) bool {
	return slices.ContainsFunc(s.waiting, func(a *engine.Agent) bool { return a.ID == id })
}

func (s *screen) enterTree() {
	nodes := s.nodes(false)
	if len(nodes) == 0 {
		nodes = s.nodes(true)
	}
	if len(nodes) > 0 {
		s.selected, s.reader = nodes[0].ID, nil
	}
}

func (s *screen) inTree() bool { return s.selected != "" && s.reader == nil }

// pressInTree leaves the tree for any key that is not its own. If a request is open, the key does no more than that.
func (s *screen) pressInTree(key console.Key) bool {
	if !s.inTree() {
		return false
	}
	nodes := s.nodes(true)
	at := slices.IndexFunc(nodes, func(n node) bool { return n.ID == s.selected })
	switch by := step(key, s.height/2-3); {
	case key.Name == "esc" || key.Name == "ctrl+t" || by == -1 && at == 0:
		s.selected = ""
	case by != 0:
		s.selected = nodes[min(max(at+by, 0), len(nodes)-1)].ID
	case key.Name == "enter" || key.Name == "right":
		s.read(s.crew.members[s.selected])
	case key.Name == "x" || key.Name == "ctrl+x":
		s.stop(s.selected)
	case key.Name == "X":
		for _, n := range s.nodes(false) {
			_ = s.conversation.Stop(n.ID) // it may have ended with its parent
		}
	default:
		s.selected = ""
		return s.request != nil
	}
	return true
}

func (s *screen) stop(id string) {
	if s.conversation.Stop(id) != nil {
		s.hint = "It has ended already."
	}
}

// step returns how far a key moves in a list.
func step(key console.Key, page int) int {
	page = max(page, 2)
	return map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "pgup": -page, "pgdown": page}[key.Name]
}

// around returns the bounds of at most size items of n, with one of them in the middle.
func around(at, size, n int) (from, to int) {
	size = max(size, 1)
	from = max(min(at-size/2, n-size), 0)
	return from, min(from+size, n)
}

// drawTree gives each sub-agent a row. If they do not all fit, those that wait for the user come first.
func (s *screen) drawTree(room int) []string {
	browsing := s.selected != ""
	nodes := s.nodes(browsing)
	if len(nodes) == 0 || room <= 0 {
		return nil
	}
	footer := flow(append(s.census(), "ctrl+t "+ink.Faint.On("to open or stop one")), s.width)
	if browsing {
		back := "back"
		if s.request != nil {
			back = "to answer"
		}
		footer = append(flow(s.census(), s.width), keyHints(s.width, "enter", "open", "x", "stop", "X", "stop all", "esc", back)...)
	}
	size := max(room-len(footer), 0)
	if len(nodes) > size && size > 1 {
		size--
		footer = slices.Insert(footer, 0, ink.Faint.On(fmt.Sprintf("  … and %d more", len(nodes)-size)))
	}
	if browsing {
		from, to := around(slices.IndexFunc(nodes, func(n node) bool { return n.ID == s.selected }), size, len(nodes))
		nodes = nodes[from:to]
	}
	for i := len(nodes) - 1; i >= 0 && len(nodes) > size && !browsing; i-- {
		if !s.isWaiting(nodes[i].ID) {
			nodes = slices.Delete(nodes, i, i+1)
		}
	}
	if !browsing {
		nodes = nodes[:min(size, len(nodes))]
	}
	return append(s.drawNodes(nodes), footer...)
}

func (s *screen) census() []string {
	var running, waiting, done, other int
	for _, a := range s.crew.children() {
		switch {
		case s.isWaiting(a.ID):
			waiting++
		case a.Status == "":
			running++
		case a.Status == event.Completed:
			done++
		default:
			other++
		}
	}
	parts := []string{ink.Faint.On(plain.Count(running+waiting+done+other, "agent"))}
	for i, n := range []int{running, waiting, done, other} {
		if n > 0 {
			parts = append(parts, ink.Faint.On(fmt.Sprint(n, " ", []string{"running", "waiting", "done", "stopped"}[i])))
		}
	}
	return parts
}

// drawNodes aligns the rows. As the screen narrows, the figures give way to what each agent does.
func (s *screen) drawNodes(nodes []node) []string {
	const name, title, doing, model, tokens, cost, took = 0, 1, 2, 3, 4, 5, 6
	cells, widths := make([][7]string, len(nodes)), [7]int{}
	for i, n := range nodes {
		mark, state, elapsed := s.stateOf(n.Account)
		cells[i] = [7]string{
			ink.Faint.On(n.branch) + mark + " " + ink.Bold.On(ink.Line(n.Agent)), ink.Line(n.Title), state,
			modelID(n.Model), tokensOf(n.Account), view.Cost(n.CostUSD, n.Unpriced), clock(elapsed),
		}
		for column, cell := range cells[i] {
			widths[column] = max(widths[column], ink.Width(cell))
		}
	}
	widths[name], widths[model] = min(widths[name], s.width*2/5), min(widths[model], 20)
	widths[tokens], widths[took] = max(widths[tokens], 5), max(widths[took], 3)
	free := s.width - 2 - widths[name] - 2
	for _, column := range []int{took, tokens, cost, model} {
		if free-widths[column]-2 < len(waitingText)+[7]int{tokens: 8, cost: 8, model: 8}[column] {
			widths[column] = 0
		} else {
			free -= widths[column] + 2
		}
	}
	widths[title] = min(widths[title], free/2, free-len(waitingText)-2)
	if widths[doing] = min(free-widths[title]-2, 44); widths[title] < 5 {
		widths[title], widths[doing] = 0, free
	}

	rows := make([]string, len(nodes))
	for i, n := range nodes {
		if rows[i] = "  "; n.ID == s.selected {
			rows[i] = pointer()
		}
		if widths[title] == 0 && !s.isWaiting(n.ID) { // one column then tells the agents apart, and says what they do
			cells[i][doing] = cells[i][title] + " " + cells[i][doing]
		}
		for column, cell := range cells[i] {
			switch width := widths[column]; {
			case width <= 0:
			case column < model:
				rows[i] += ink.Pad(cell, width) + "  "
			default:
				rows[i] += ink.Faint.On(fmt.Sprintf("%*s", width, ink.Cut(cell, width))) + "  "
			}
		}
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	return rows
}

const waitingText = "waiting for approval"

func (s *screen) stateOf(a *event.Account) (mark, state string, elapsed time.Duration) {
	m := s.crew.members[a.ID]
	switch {
	case a.Status != "":
		return markOf(a.Status != event.Completed), ink.Faint.On(string(a.Status)), a.Duration
	case s.isWaiting(a.ID) && strings.HasPrefix(m.doing, "question "):
		return waitingMark, ink.Yellow.On("has a question"), time.Since(m.started)
	case s.isWaiting(a.ID):
		return waitingMark, ink.Yellow.On(waitingText), time.Since(m.started)
	case len(m.unfinished) > 0:
		state = "writing"
	}
	return ink.Cyan.On(spinner()), ink.Faint.On(cmp.Or(ink.Line(m.doing), state, "thinking")), time.Since(m.started)
}

func pointer() string { return (ink.Bold + ink.Magenta).On("❯ ") }
