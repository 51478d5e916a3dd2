package app

import (
	"fmt"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/engine"
	"cadre/internal/event"
)

// Queue has the root agent read text at its next step. If its work ends before that, the text
// stays queued: Unqueue returns it, or else the next prompt brings it along. It may be called at any time.
func (c *Conversation) Queue(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queued = append(c.queued, strings.ToValidUTF8(text, "\ufffd"))
	c.deliver(text)
}

// deliver leaves text in the queue until its event shows that it was read. An agent with
// a hook on prompts gets none this way, as a message would pass the hook by.
func (c *Conversation) deliver(text string) {
	if a := c.working; a != nil && !slices.ContainsFunc(a.Definition.Processors, func(p agent.Processor) bool { return p.On == agent.OnPrompt }) {
		_ = a.Send(event.FromUser, text) // if it has ended, the text stays queued
	}
}

// Unqueue takes back the queued text that was never read. Call it between prompts.
func (c *Conversation) Unqueue() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	unread := c.queued
	c.queued = nil
	return unread
}

// Send has a running sub-agent read a message at its next step. It may be called at any time.
func (c *Conversation) Send(id, text string) error {
	child, err := c.running(id)
	if err != nil {
		return err
	}
	return child.Send(event.FromUser, text)
}

// Stop interrupts a running sub-agent and its descendants, and does not wait. It may be
// called at any time. To stop the root, end the context of its work.
func (c *Conversation) Stop(id string) error {
	child, err := c.running(id)
	if err == nil {
		child.Stop()
	}
	return err
}

func (c *Conversation) running(id string) (*engine.Child, error) {
	var family []*engine.Child
	c.mu.Lock()
	if c.working != nil {
		family = c.working.Children()
	}
	c.mu.Unlock()
	for i := 0; i < len(family); i++ {
		if _, ended := family[i].Ended(); !ended && family[i].ID == id {
			return family[i], nil
		}
		family = append(family, family[i].Children()...)
	}
	return nil, fmt.Errorf("no sub-agent %s is running", id)
}

// takeOn makes root the agent that the user steers, until its End.
func (c *Conversation) takeOn(root *engine.Agent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.id, c.working = root.ID, root
	c.options.Resume, c.options.Continue = "", false
	for _, text := range c.queued {
		c.deliver(text)
	}
}

// observe follows the root, and passes every event on to the face.
func (c *Conversation) observe(e event.Event) {
	c.mu.Lock()
	if root := c.working; root != nil && e.Head().AgentID == root.ID {
		switch e := e.(type) {
		case *event.Run:
			c.latest = termsOf(e, root.Memory.Definition, root.Memory.WasChild)
		case *event.Prompt:
			c.shellOutput = nil
		case *event.Message:
			if i := slices.Index(c.queued, e.Text); i >= 0 && e.From == event.FromUser {
				c.queued = slices.Delete(c.queued, i, i+1)
			}
		case *event.End:
			c.working = nil
		}
	}
	c.mu.Unlock()
	c.face.Observe(e)
}
