package tui

import (
	"cmp"
	"slices"
	"time"

	"cadre/internal/event"
	"cadre/internal/transcript"
	"cadre/internal/view"
)

// A crew is what the screen knows of the conversation's agents.
type crew struct {
	root *member
	// members are the root, and the agents of the latest prompt.
	members map[string]*member
	// total counts the whole conversation, and turn the latest prompt.
	total, turn event.Tally
	// context is the size of the root's last request and reply, in tokens.
	context int
}

// A member is one agent, with all that it takes to show its work from the start.
type member struct {
	id, name string
	events   []event.Event
	// unfinished is the text of the reply that is arriving.
	unfinished []byte
	thinking   bool
	// doing is its latest call, while that runs.
	doing   string
	started time.Time
	// unread holds the user's messages that it has not got to yet.
	unread []string
	// calls lists the ids of all its calls. Children start in any order, and take their rank from there.
	calls       []string
	depth, rank int
}

// newTurn forgets the children. Their transcripts keep them.
func (c *crew) newTurn() {
	if c.turn, c.members = (event.Tally{}), map[string]*member{}; c.root != nil {
		c.members[c.root.id] = c.root
	}
}

// add returns the agent that the event is of.
func (c *crew) add(e event.Event) *member {
	c.total.Add(e)
	c.turn.Add(e)
	return c.follow(e)
}

// recall starts from a stored conversation.
func (c *crew) recall(store *transcript.Store, events []event.Event) error {
	for _, e := range events {
		c.follow(e)
	}
	return view.AddFamily(&c.total, store, events)
}

func (c *crew) follow(e event.Event) *member {
	id := e.Head().AgentID
	m := c.members[id]
	if m == nil {
		m = &member{id: id}
		c.members[id] = m
	}
	switch e := e.(type) {
	case *event.Start:
		c.root = cmp.Or(c.root, m)
	case *event.Delta:
		if m.thinking = e.Thinking; !e.Thinking {
			m.unfinished = append(m.unfinished, e.Text...)
		}
		return m
	case *event.Run:
		m.name, m.started = e.Agent, e.Time
		if parent := c.members[e.ParentID]; parent != nil {
			m.depth, m.rank = parent.depth+1, len(parent.calls)
		}
	case *event.Spawn:
		if child := c.members[e.ChildID]; child != nil && e.CallID != "" {
			child.rank = slices.Index(m.calls, e.CallID)
		}
	case *event.Call:
		m.doing = e.Tool + " " + e.Summary
	case *event.Result, *event.Retry, *event.End:
		m.doing, m.unfinished, m.thinking = "", nil, false
	case *event.Reply:
		for _, call := range e.Message.Calls() {
			m.calls = append(m.calls, call.ID)
		}
		if m.unfinished, m.thinking = nil, false; m == c.root && e.Spend != nil {
			c.context = e.Spend.Usage.Prompt() + e.Spend.Usage.Output
		}
	case *event.Compaction:
		if m == c.root {
			c.context = 0 // unknown until the next reply
		}
	case *event.Message:
		if len(m.unread) > 0 && m.unread[0] == e.Text {
			m.unread = m.unread[1:]
		}
	}
	m.events = append(m.events, e)
	return m
}

// children returns the accounts of the latest prompt's sub-agents, parents first, and otherwise as they were asked for.
func (c *crew) children() []*event.Account {
	return slices.SortedStableFunc(slices.Values(last(c.turn.Accounts, len(c.turn.Accounts)-1)), func(a, b *event.Account) int {
		first, second := c.members[a.ID], c.members[b.ID]
		return cmp.Or(first.depth-second.depth, first.rank-second.rank)
	})
}
