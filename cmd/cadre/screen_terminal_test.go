//go:build unix

package main

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestScreenShowsEscapeCodesAndObeysNone(t *testing.T) {
	const evil = `\e]0;owned\a\e[2J\u009b31m`
	s := newDesk(t, `conversations: [{when: Child, replies: [{text: "`+evil+`"}]}, {replies: [
		{text: "`+evil+"\\n```sh\\n"+evil+"\\n```\\n|"+evil+`|", calls: [
			{name: bash, args: {command: "echo '`+evil+`'; exit 1"}},
			{name: write, args: {path: "f`+evil+`", content: "`+evil+`"}},
			{name: question, args: {questions: [{question: "`+evil+`", options: [{label: "`+evil+`", description: "`+evil+`"}]}]}},
			{name: todo, args: {todos: [{content: "`+evil+`", status: pending}]}},
			{name: task, args: {description: "`+evil+`", prompt: Child, subagent_type: general}}]},
		{text: Done.}]}]`).open()
	s.press("Go", enter)
	s.see(`\$ echo '\\x1b\]0;owned\\x07\\x1b\[2J\\u009b31m'`, `❯ y`)
	s.press("y")
	s.see(`wants to use write`, `1 \+ \\x1b\]0;owned`, `❯ y`)
	s.press("y")
	s.see(`❯ 1`)
	s.press("1")
	s.see(idle, `● Done`)
	s.press("!cat f*", enter)
	s.see(idle, `▌ !cat f\*\n  \\x1b\]0;owned`)
	s.press(ctrl('o'), "@f")
	s.see(`esc back`, `@f\\x1b`)
	for _, code := range []string{"\x1b]0;", "\a", "\x1b[2J", "\u009b"} {
		if strings.Contains(s.raw(), code) {
			t.Errorf("%q reached the terminal", code)
		}
	}
}

func TestScreenTakesWideTextAndAHugePasteWhenNarrow(t *testing.T) {
	d := newDesk(t, `conversations: [{replies: [{expect: '^日本語X字 start\n[\s\S]*end$', text: "`+strings.Repeat("漢字", 15)+`"}]}]`)
	d.env = append(d.env, "NO_COLOR=1")
	s := d.open()
	s.resize(40, 12)
	s.see(`^─{40}$`, `!─{41}`)
	s.press("日本語字", left, "X")
	s.see(`^❯ 日本語X字$`)
	s.mu.Lock()
	column := s.emulator.CursorPosition().X
	s.mu.Unlock()
	if column != 9 {
		t.Errorf("the cursor is in column %d, want 9", column)
	}
	const lines = 1 << 15
	s.press(ctrl('e'), " ", pasted("start\r"+strings.Repeat("a line of thirty-two bytes here\r", lines)+"end"))
	s.see(`\[paste 1: 32770 lines\]`)
	s.press(enter)
	s.see(idle, `32770 lines in all`, `^● (漢字){9}漢\n  字(漢字){5}$`)
	if n := strings.Count(string(s.model.Requests()[0]), "thirty-two"); n != lines {
		t.Errorf("the model got %d of the %d lines", n, lines)
	}
	if colour := regexp.MustCompile(`\x1b\[[34]\d`).FindString(regexp.MustCompile(`\x1b\[\d+[AC]`).ReplaceAllString(s.raw(), "")); colour != "" {
		t.Errorf("%q in spite of NO_COLOR", colour)
	}
	s.resize(120, 30)
	if text := s.see(`^─{120}$`); strings.Count(text, "normal mode") != 1 {
		t.Errorf("the resize left rows behind:\n%s", text)
	}
}

func TestScreenGivesTheTerminalBack(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		t.Run(signal.String(), func(t *testing.T) { suspendAndEnd(t, signal) })
	}
}

func suspendAndEnd(t *testing.T, signal syscall.Signal) {
	d := newDesk(t, `conversations: [{replies: [{hang: true}]}]`)
	d.env = append(d.env, "PS1=ready> ")
	s := d.start("/bin/sh", "-im")
	const check = `[ "$(stty -g)" = "$before" ] && echo same-$((%d))` + enter
	s.press(`before=$(stty -g); sh -c 'echo pid $$; exec cadre'`, enter)
	var pid int
	_, _ = fmt.Sscanf(regexp.MustCompile(`pid \d+`).FindString(s.see(`normal mode`)), "pid %d", &pid)
	s.press("draft", ctrl('z'))
	s.see(`Stopped`, `!normal mode`)
	s.press(fmt.Sprintf(check, 1), "fg", enter)
	s.see(`same-1`, `^❯ draft$`)
	s.press(enter, ctrl('o'))
	s.see(`▌ draft`)
	if pid == 0 || syscall.Kill(pid, signal) != nil {
		t.Fatal("cannot signal ", pid)
	}
	s.see(`To go on`, `!normal mode`)
	s.press(fmt.Sprintf(check, 2))
	s.see(`same-2`)
	if raw := s.raw(); strings.Count(raw, "\x1b[>1u") != strings.Count(raw, "\x1b[<u") || strings.LastIndex(raw, ansi.HideCursor) > strings.LastIndex(raw, ansi.ShowCursor) {
		t.Error("a mode is left on")
	}
}
