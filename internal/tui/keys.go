package tui

import (
	"fmt"
	"os"
	"strings"
	"time"

	"cadre/internal/plain"
	"cadre/internal/tui/console"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

const leaveHint = "Press ctrl+c again to leave."

// press gives a key to the first part of the screen that wants it.
func (s *screen) press(key console.Key) {
	hint := s.hint
	s.hint = ""
	switch {
	case s.leaving:
		s.impatient = key.Name == "ctrl+c"
	case key.Name == "ctrl+z":
		s.fail(s.console.Suspend())
	case key.Name == "ctrl+c":
		s.cancel(hint == leaveHint)
	case s.pressInDialog(key), s.pressInOffers(key), s.pressInReader(key), s.pressInTree(key):
	default:
		s.pressInEditor(key)
		s.complete()
		s.yield(key)
	}
}

// cancel takes back the nearest thing that can be.
func (s *screen) cancel(again bool) {
	switch {
	case s.menu != nil:
		s.menu = nil
	case s.reader != nil:
		s.reader = nil
	case s.work != nil:
		s.interrupt()
	case !s.editor.Empty():
		s.history.Add(s.editor.Take())
		s.complete()
	case again:
		s.leave()
	default:
		s.hint = leaveHint
	}
}

func (s *screen) pressInEditor(key console.Key) {
	switch empty := s.editor.Empty(); {
	case key.Name == "enter" && strings.HasSuffix(s.editor.Before(), `\`):
		s.editor.Replace(1, "\n")
	case key.Name == "enter":
		s.enter()
	case key.Name == "esc":
		s.interrupt()
	case key.Name == "tab":
		s.cycleAgent()
	case key.Name == "shift+tab":
		s.cycleMode()
	case key.Name == "ctrl+s":
		s.handOver()
	case key.Name == "ctrl+o":
		s.read(s.crew.root)
	case key.Name == "ctrl+t":
		s.enterTree()
	case key.Name == "ctrl+g":
		s.editOutside()
	case key.Name == "ctrl+r":
		s.searchHistory()
	case key.Name == "ctrl+d" && empty:
		s.leave()
	case key.Name == "?" && empty && s.reader == nil:
		s.showKeys()
	case s.editor.Press(key):
	case key.Name == "up" || key.Name == "ctrl+p":
		s.history.Step(&s.editor, 1)
		s.dismissed = s.editor.Before()
	case key.Name == "down" || key.Name == "ctrl+n":
		if !s.history.Step(&s.editor, -1) && empty {
			s.enterTree()
		}
		s.dismissed = s.editor.Before()
	}
}

// enter sends what is in the editor. A message that its agent cannot get stays there.
func (s *screen) enter() {
	text := strings.TrimSpace(s.editor.Text())
	if text == "" {
		return
	}
	c, _, err := s.commandIn(text)
	own := c != nil && c.run != nil // the screen's own commands are never messages
	if s.messaging() && !own {
		if err := s.message(s.reader.agent, text); err != nil {
			s.hint = ink.Red.On(ink.Text(err.Error()))
			return
		}
		s.editor.Take()
	} else {
		if own || err != nil || text[0] == '!' { // what it prints must be seen
			s.reader, s.selected = nil, ""
		}
		s.editor.Take()
		s.submit(text)
	}
	s.history.Add(text)
}

func (s *screen) searchHistory() {
	d := &dialog{title: "Earlier prompts", filters: true}
	for _, entry := range s.history.Entries() {
		d.choices = append(d.choices, choice{label: ink.Line(entry), pick: func() { s.editor.Set(entry) }})
	}
	s.menu = d
}

// editOutside has the user's own editor change the text.
func (s *screen) editOutside() {
	file, err := os.CreateTemp("", "cadre-prompt-*.md")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = file.WriteString(s.editor.Text())
		file.Close()
	}
	if err == nil {
		err = s.edit(file.Name())
	}
	var text []byte
	if err == nil {
		text, err = os.ReadFile(file.Name())
	}
	if err != nil {
		s.hint = ink.Red.On(ink.Text(err.Error()))
		return
	}
	s.editor.Set(strings.TrimRight(plain.Decode(text), "\n"))
}

// edit lends the terminal to the user's editor. Agents go on meanwhile.
func (s *screen) edit(path string) (err error) {
	session := view.Editor(path)
	if session == nil {
		return errNoEditor
	}
	s.fail(s.console.Lend(func() {
		if err = session.Run(); err != nil {
			err = fmt.Errorf("the editor failed: %w", err)
		}
	}))
	s.edited = time.Now()
	return err
}

func (s *screen) showKeys() {
	s.log.block(definitions(s.width,
		"enter", "Send. During a turn, the agent reads it at its next step",
		"ctrl+j", `New line; also shift+enter, alt+enter, or \ before enter`,
		"esc", "Interrupt, and stop every agent",
		"tab", "Next primary agent",
		"shift+tab", "Next mode: normal, auto, plan",
		"ctrl+s", "Hand a finished plan to "+builder,
		"ctrl+t", "Choose a sub-agent to read, message or stop; also ↓",
		"ctrl+o", "Read the conversation with every call expanded",
		"↑ ↓ ctrl+r", "Earlier prompts; search them",
		"ctrl+g", "Write the prompt in $EDITOR",
		"ctrl+z", "Suspend",
		"ctrl+d", "Leave; also ctrl+c twice",
	))
}

// definitions lays out pairs of a term and its meaning: side by side, or if there is no room, one under the other.
func definitions(width int, pairs ...string) (lines []string) {
	widest := 0
	for i := 0; i < len(pairs); i += 2 {
		widest = max(widest, min(ink.Width(pairs[i]), 30))
	}
	for i := 0; i < len(pairs); i += 2 {
		lead := "  " + ink.Cyan.On(pairs[i])
		if width-widest < 26 || ink.Width(pairs[i]) > widest {
			lines, lead = append(lines, lead), "    "
		} else {
			lead = ink.Pad(lead, widest+4)
		}
		lines = append(lines, ink.Wrap(lead, pairs[i+1], width)...)
	}
	return lines
}
