package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/plain"
	"cadre/internal/tools/question"
	"cadre/internal/view"
)

// A terminal puts questions to a person, one at a time. It is also a writer to
// stderr that holds back other agents' progress while a question is open.
type terminal struct {
	out  io.Writer
	turn chan struct{} // held by the open question
	// typed starts reading with the first question: a background job that reads its terminal is stopped.
	typed func() <-chan string

	writing sync.Mutex
	held    *bytes.Buffer // nil while no question is open
}

func personIsHere() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func newTerminal(in io.Reader, out io.Writer) *terminal {
	return &terminal{out: out, turn: make(chan struct{}, 1), typed: sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			for scanner := bufio.NewScanner(in); scanner.Scan(); {
				lines <- scanner.Text()
			}
		}()
		return lines
	})}
}

// openTerminal reaches the user even when the standard streams are pipes. The files stay open until exit.
func openTerminal() (*terminal, error) {
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	in, inErr := os.Open(inName)
	out, outErr := os.OpenFile(outName, os.O_WRONLY, 0)
	if inErr != nil || outErr != nil {
		return nil, errors.New("--ask needs a terminal, and there is none; approve calls in advance with --allow, or use --mode auto")
	}
	return newTerminal(in, out), nil
}

func (t *terminal) Write(progress []byte) (int, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	if t.held != nil {
		return t.held.Write(progress)
	}
	return os.Stderr.Write(progress)
}

func (t *terminal) hold() (release func()) {
	t.writing.Lock()
	defer t.writing.Unlock()
	t.held = new(bytes.Buffer)
	return func() {
		t.writing.Lock()
		defer t.writing.Unlock()
		_, _ = t.held.WriteTo(os.Stderr)
		t.held = nil
	}
}

// ask returns the line that is typed in answer. It is empty at the end of input, or once ctx is done.
func (t *terminal) ask(ctx context.Context, text string) string {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return ""
	}
	defer t.hold()()
	t.discardTyped()
	fmt.Fprint(t.out, plain.Visible(text))
	select {
	case line, typed := <-t.typed():
		if typed {
			return strings.TrimSpace(line)
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(t.out)
	return ""
}

// discardTyped drops the lines that were typed ahead, which cannot answer a question that nobody had seen.
func (t *terminal) discardTyped() {
	const quiet = 100 * time.Millisecond
	for open := true; open; {
		select {
		case _, open = <-t.typed():
		case <-time.After(quiet):
			return
		}
	}
}

func isYes(line string) bool { return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes") }

func (t *terminal) approve(ctx context.Context, call engine.Approval) app.Answer {
	choices, grants := "[y]es or [N]o", call.Decision.Grants
	if len(grants) > 0 {
		choices = "[y]es, [N]o, or [a]lways allow " + view.Grants(grants)
	}
	line := t.ask(ctx, fmt.Sprintf("\n%s\nAllow it? %s: ", view.Approval(call), choices))
	switch word := strings.ToLower(line); {
	case isYes(line):
		return app.Answer{Yes: true}
	case word == "a" || word == "always":
		return app.Answer{Yes: len(grants) > 0, Always: len(grants) > 0}
	case word == "n" || word == "no":
		return app.Answer{}
	}
	return app.Answer{Words: line}
}

func (t *terminal) question(ctx context.Context, agent string, questions []question.Question) ([]string, error) {
	answers := make([]string, len(questions))
	for i, q := range questions {
		answers[i] = readAnswer(q, t.ask(ctx, showQuestion(agent, q)))
	}
	return answers, ctx.Err()
}

func showQuestion(agent string, q question.Question) string {
	text := fmt.Sprintf("\n%s asks: %s\n", agent, strings.ReplaceAll(q.Text, "\n", "\n  │ "))
	for i, option := range q.Options {
		text += "  " + plain.Line(plain.Detailed(fmt.Sprintf("%d. %s", i+1, option.Label), option.Description), 2*lineWidth) + "\n"
	}
	switch {
	case len(q.Options) == 0:
		return text + "Your answer: "
	case q.Multiple:
		return text + "Numbers, or your own answer: "
	}
	return text + "A number, or your own answer: "
}

// readAnswer turns a line of option numbers into their labels. Any other line is the answer itself.
func readAnswer(q question.Question, line string) string {
	var labels []string
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ' ' }) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(q.Options) {
			return line
		}
		labels = append(labels, q.Options[n-1].Label)
	}
	return strings.Join(labels, "; ")
}
