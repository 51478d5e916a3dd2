// Package tui is the interactive screen. It is a view of a conversation's events, and holds no policy.
//
// One goroutine owns all the state. It takes keys, and functions that other goroutines post, and
// then draws: what is finished goes to the terminal's scrollback once, and only the live rows below it are redrawn.
package tui

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/tui/console"
	"cadre/internal/tui/editor"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

const (
	// frameTime is the least time between two frames that events cause. A key is drawn at once.
	frameTime = 25 * time.Millisecond
	spinTime  = 100 * time.Millisecond
)

type screen struct {
	console       *console.Console
	width, height int
	inbox         inbox

	conversation *app.Conversation
	setup        setup
	next         terms // of the next prompt
	crew         crew
	log          printer // of the root agent
	work         *work   // nil while idle
	// steering is text that the root will read at its next step; held waits for its work to end.
	steering, held []string
	// planReady says that the latest answer is a plan, which build could carry out.
	planReady bool

	// Keys go to the first of these that is open.
	menu    *dialog // one that the user opened
	request *dialog // one that came unasked, such as an approval
	completion
	reader   *reader
	selected string // the agent that is chosen in the tree
	editor   editor.Editor
	history  editor.History

	waiting  []*engine.Agent // for the user
	answered time.Time       // when the last request was
	edited   time.Time       // when the user's own editor last ended
	arming   *time.Timer     // lets the request take keys
	hint     string          // takes the place of the status until the next key
	// leaving waits for the work to end, unless the user is impatient.
	leaving, impatient bool
	failure            error
}

// Run shows the screen on the standard input and output, which must be a terminal, until the user
// leaves. It returns the id of the last conversation, if there was one.
func Run(setup *app.App, o app.Options) (id string, err error) {
	s := &screen{inbox: inbox{filled: make(chan struct{}, 1)}, history: editor.History{Path: filepath.Join(setup.Paths.Records(), "prompts-v1.jsonl")}}
	s.setup.App, s.log.tally = setup, &s.crew.total
	s.conversation = setup.NewConversation(app.Face{
		Observe: func(e event.Event) { s.inbox.post(func() { s.observe(e) }) },
		Waiting: func(agents []*engine.Agent) { s.inbox.post(func() { s.waiting = agents }) },
		Approve: s.approve, Ask: s.ask, Rescue: s.rescue,
	})
	defer func() { err = errors.Join(err, s.conversation.Close()) }()
	var past []event.Event
	if o.Resume != "" || o.Continue {
		if past, err = s.conversation.Resume(o.Resume); err != nil {
			return "", err
		}
	}

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if s.console, err = console.Open(os.Stdin, os.Stdout, view.PageOf(os.Stdout).Colour); err != nil {
		return "", err
	}
	defer s.console.Close()
	s.measure()
	s.greet()
	s.replay(past)
	s.assume(app.Choice{Agent: o.Agent, Mode: o.Mode, Models: o.Models})
	s.draw()
	s.conversation.Warm()
	s.reread()
	if !o.Trust {
		s.offerTrust(false)
	}
	s.conversation.Warm()
	s.loop(signals)
	return s.conversation.ID(), s.failure
}

// loop returns when the user is leaving and the work has ended. While nothing happens, no timer runs.
func (s *screen) loop(signals <-chan os.Signal) {
	for drawn := s.draw(); !s.leaving || s.work != nil && !s.impatient; drawn = s.draw() {
		var spin <-chan time.Time
		if s.work != nil && (s.request == nil || len(s.nodes(false)) > len(s.waiting)) {
			spin = time.After(spinTime)
		}
		select {
		case key := <-s.console.Keys:
			s.pressAll(key)
		case <-s.inbox.filled:
			select { // more events may gather for this frame
			case key := <-s.console.Keys:
				s.pressAll(key)
			case <-time.After(frameTime - time.Since(drawn)):
			}
			for _, do := range s.inbox.take() {
				do()
			}
		case received := <-signals:
			// In raw mode Ctrl+C is a key. As a signal, it may have been meant for the editor that just had the terminal.
			if received != os.Interrupt || time.Since(s.edited) > time.Second {
				s.leave()
			}
		case <-s.console.Gone:
			s.leave()
		case <-s.console.Resized:
		case <-spin:
		}
	}
	s.reader = nil // so that what is held back gets printed
	s.draw()
}

// pressAll takes the keys that are waiting too. Once the text is long, a run of them
// counts as one, or a paste that the terminal did not mark would take many seconds.
func (s *screen) pressAll(key console.Key) {
	const long = 1000
	for range len(s.console.Keys) {
		next := <-s.console.Keys
		if key.Text != "" && next.Text != "" && key.Name != "paste" && next.Name != "paste" && len(s.editor.Before()) > long && s.dialog() == nil && !s.inTree() {
			key.Text += next.Text
		} else {
			s.press(key)
			key = next
		}
	}
	s.press(key)
}

func (s *screen) leave() {
	s.leaving = true
	s.interrupt()
}

// fail ends the screen if the terminal could not be taken back.
func (s *screen) fail(err error) {
	if s.failure = cmp.Or(s.failure, err); err != nil {
		s.leave()
	}
}

// rescue, when it is deferred, gives the terminal back before a panic is printed.
func (s *screen) rescue() {
	if cause := recover(); cause != nil {
		s.console.Close()
		panic(cause)
	}
}

// background runs slow in another goroutine, and then what it returns in the screen's own.
func (s *screen) background(slow func() func()) {
	go func() {
		defer s.rescue()
		s.inbox.post(slow())
	}()
}

func (s *screen) greet() {
	dir := s.setup.Paths.Dir
	if rel, inside := fsutil.Rel(s.setup.Paths.Home, dir); inside && s.setup.Paths.Home != "" {
		dir = filepath.Join("~", rel)
	}
	s.log.block(ink.Wrap("", (ink.Bold+ink.Magenta).On("cadre")+"  "+ink.Line(dir)+"\n"+
		ink.Faint.On("/ for commands, @ for agents and files, ! for the shell, ? for keys"), s.width))
}

// An inbox takes functions from any goroutine, and never makes one wait.
type inbox struct {
	mu     sync.Mutex
	posted []func()
	filled chan struct{}
}

func (in *inbox) post(do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.posted = append(in.posted, do)
	select {
	case in.filled <- struct{}{}:
	default:
	}
}

func (in *inbox) take() []func() {
	in.mu.Lock()
	defer in.mu.Unlock()
	posted := in.posted
	in.posted = nil
	return posted
}
