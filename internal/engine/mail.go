package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"cadre/internal/event"
	"cadre/internal/plain"
)

// A mailbox holds what reaches an agent from outside while it works: messages, and the
// reports of background children. The agent reads it between turns.
type mailbox struct {
	mu       sync.Mutex
	letters  []event.Event // *event.Message and *event.Report
	closed   bool          // to messages
	children []*Child
	running  int
	changed  chan struct{} // holds one wake-up for the agent
}

func (m *mailbox) wake() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// Send has the agent read a message at its next step. If it is stopped before that, its outcome says so.
func (a *Agent) Send(from, text string) error {
	m := &a.mail
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return fmt.Errorf("%s has ended, and did not get the message", a.ID)
	}
	m.letters = append(m.letters, &event.Message{From: from, Text: validText(text)})
	m.wake()
	return nil
}

func (m *mailbox) adopt(child *Child) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.children = append(m.children, child)
	m.running++
}

func (m *mailbox) family() []*Child {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.children)
}

func (m *mailbox) childEnded(child *Child) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if child.Spawn.Background {
		m.letters = append(m.letters, reportOf(child.Spawn, child.outcome))
	}
	m.running--
	close(child.done)
	m.wake()
}

func reportOf(spawn *event.Spawn, outcome Outcome) *event.Report {
	return &event.Report{ChildRun: spawn.ChildRun, Text: "Your background agent " + spawn.Agent + " has ended. Its report:\n\n" + outcome.Report()}
}

// withdrawReport reports whether the child's report was still unread.
func (m *mailbox) withdrawReport(child event.ChildRun) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := len(m.letters)
	m.letters = slices.DeleteFunc(m.letters, func(e event.Event) bool {
		report, ok := e.(*event.Report)
		return ok && report.ChildRun == child
	})
	return len(m.letters) < before
}

func (m *mailbox) take() []event.Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	letters := m.letters
	m.letters = nil
	return letters
}

func isMessage(e event.Event) bool {
	_, ok := e.(*event.Message)
	return ok
}

// pending says whether an agent that has answered has to read, or else to wait.
// If it has neither and is closing, no message is accepted from then on.
func (m *mailbox) pending(closing bool) (read, wait bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case <-m.changed: // what it told of is seen here
	default:
	}
	// Reports gather until the last child ends, so that many children do not cost a turn each.
	read = slices.ContainsFunc(m.letters, isMessage) || m.running == 0 && len(m.letters) > 0
	wait = !read && m.running > 0
	m.closed = closing && !read && !wait
	return read, wait
}

func (a *Agent) readMail(ctx context.Context) (err error) {
	for _, letter := range a.mail.take() {
		if message, ok := letter.(*event.Message); ok && message.From == event.FromUser {
			err = errors.Join(err, a.attachTo(ctx, message))
		}
		a.Emit(letter)
	}
	return err
}

func (a *Agent) attachTo(ctx context.Context, message *event.Message) error {
	prompt := &event.Prompt{Text: message.Text}
	for _, p := range a.kit.Processors {
		if p.Message != nil {
			if err := p.Message(ctx, a, prompt); err != nil {
				return err
			}
		}
	}
	for i := range prompt.Attachments {
		prompt.Attachments[i].Text = validText(prompt.Attachments[i].Text)
	}
	message.Attachments, message.Saw = prompt.Attachments, prompt.Saw
	return nil
}

// expectsMail keeps an agent that has answered from ending while it has children at work or mail to read.
func (a *Agent) expectsMail(ctx context.Context, closing bool) bool {
	read, wait := a.mail.pending(closing)
	for wait && ctx.Err() == nil {
		a.idle(OnMail, func() {
			select {
			case <-a.mail.changed:
			case <-ctx.Done():
			}
		})
		read, wait = a.mail.pending(closing)
	}
	return read || wait
}

// closeMail stops the children of an agent that is ending, and stores their reports for
// when it is resumed. It returns a remark on each message that it never read.
func (a *Agent) closeMail() (remarks []string) {
	a.mail.mu.Lock()
	a.mail.closed = true
	a.mail.mu.Unlock()
	for _, child := range a.Children() {
		child.Stop()
	}
	a.Session.Conductor.Wait(a, OnClosing, func() {
		for _, child := range a.Children() {
			child.Wait()
		}
	})
	for _, letter := range a.mail.take() {
		if message, unread := letter.(*event.Message); unread {
			remarks = append(remarks, "It ended before it read this message: "+plain.Line(message.Text, 200))
		} else {
			a.Emit(letter)
		}
	}
	return remarks
}

// recallReports tells of the background children that a killed run never heard from.
func (a *Agent) recallReports() {
	for _, spawn := range slices.Clone(a.Memory.unreported) {
		outcome, _ := a.Session.Recall(spawn.ChildRun) // with its transcript gone, it was still interrupted
		a.Emit(reportOf(spawn, outcome))
	}
}
