//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestScreenShowsTheDiffAndTakesANoWithItsReason(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [{name: edit, args: {path: README.md, old_string: shop, new_string: mall}}]},
		{expect: 'said no: call it a store', calls: [{name: edit, args: {path: README.md, old_string: shop, new_string: store}}]},
		{calls: [{name: write, args: {path: long, content: "`+strings.Repeat(`filler\n`, 50)+`last line"}}]},
		{text: Done.}]}]`).open()
	s.press("Rename", enter)
	s.see(`build wants to use edit`, `1 - A shop\.\n.*1 \+ A mall\.`, `Always allow edit\(./README.md\)`, `❯ y`)
	s.holds("README.md", "A shop.\n")
	s.press("n", "call it a store", enter)
	s.see(`Refused: the user said no: call it a store`, `1 \+ A store`, `❯ y`)
	s.press("y")
	s.see(`✓ edit README.md · \+1 −1`, `rows 1-\d+ of \d+`, `!last line`, `❯ y`)
	s.press(pageDown, pageDown)
	s.see(`51 \+ last line`)
	s.press(escape)
	s.see(idle, `■ Interrupted`, `!wants to use`)
	s.holds("README.md", "A store.\n")
	s.holds("long", "")
}

func TestScreenKeepsItsTerminalFromCommandsAndSecretsFromDiffs(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [{calls: [
		{name: bash, args: {command: "cat; read line < /dev/tty; echo stolen > /dev/tty"}},
		{name: edit, args: {path: notes, old_string: old, new_string: new}}]}, {text: Done.}]}]`,
		"notes", "ghp_"+strings.Repeat("a", 36)+"\nold\n").open("--mode", "auto")
	s.press("Go", enter, "still mine")
	s.see(idle, `✗ bash cat`, `1   \[REDACTED:github-token\]`, `2 \+ new`, `● Done`, `^❯ still mine$`, `!^stolen`)
}

func TestScreenLetsNoKeyTypedAheadAnswer(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [`+waitsFor("go")+`, {name: write, args: {path: made, content: x}}]},
		{expect: ['said no', 'yay, any day'], text: Done.}]}]`).open("--allow", "bash")
	s.press("Go", enter)
	s.see(`bash until`)
	s.press("yay,")
	s.see(`^❯ yay,$`)
	s.write("go", "")
	s.see(`wants to use write`, `tab to answer`)
	s.press(" any day", enter, enter)
	s.see(`queued: yay, any day`, `❯ y`)
	s.holds("made", "")
	s.press("n", enter)
	s.see(idle, `● Done`)
	s.holds("made", "")
}

func TestScreenTakesAYesAfterOneThatCameTooSoon(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [`+waitsFor("go")+`, {name: write, args: {path: made, content: x}}]}, {text: Done.}]}]`).open("--allow", "bash")
	s.press("Go", enter, "yy")
	s.see(`bash until`, `^❯ yy$`)
	s.write("go", "")
	s.see(`wants to use write`, `┃ ❯ y`, `^❯ yy$`)
	s.holds("made", "")
	s.press("y")
	s.see(idle, `● Done`, `^❯$`)
	s.holds("made", "x")
}

func TestScreenShowsWhoAsksAndForWhatHoweverSmall(t *testing.T) {
	for _, size := range [][2]int{{40, 10}, {80, 24}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			d := newDesk(t, `conversations: [
				{when: Child 1., replies: [{calls: [{name: bash, args: {command: "touch first`+strings.Repeat(" another", 300)+`"}}]}]},
				{replies: [{calls: `+tasks(1)+`}]}]`)
			d.width, d.height = size[0], size[1]
			s := d.open()
			s.press("Go", enter)
			s.see(`build › general \(job 1\) wants`, `\$ touch first`, `rows 1-\d+ of`, `❯ y`, `a  Always allow those rules`, `n  No`)
			s.press(ctrl('t'))
			s.see(`❯ .* general`, `esc to answer`)
		})
	}
}

func TestScreenTakesNoMessageToAChildForAnAnswer(t *testing.T) {
	s := newDesk(t, `conversations: [
		{when: Child 1., replies: [{hang: true}]},
		{when: Child 2., replies: [{calls: [{name: bash, args: {command: touch made}}]}, {hang: true}]},
		{replies: [{calls: `+tasks(2)+`}]}]`).open()
	s.press("Go", enter)
	s.see(`job 1`, `❯ y`)
	s.press(ctrl('t'), enter)
	s.see(`▌ Child 1\.`, `tab to answer`, `❯ Message general`)
	s.press("add tests", enter, ctrl('x'))
	s.see(`■ Interrupted`, `tab to answer`)
	s.holds("made", "")
	s.press(tab)
	s.see(`❯ y`)
	s.press("y")
	s.see(`!wants to use`)
	s.press("/cost", enter)
	s.see(`▌ /cost`, `job 2 +thinking`)
}

func TestScreenHasOneQueueForAllAgents(t *testing.T) {
	s := newDesk(t, `conversations: [
		{when: Grandchild, replies: [{calls: [{name: bash, args: {command: touch same}}]}, {text: ok}]},
		{when: Child 1., replies: [{calls: [{name: task, args: {description: deep, prompt: Grandchild, subagent_type: general}}]}, {text: ok}]},
		{when: Child 2., replies: [{calls: [`+waitsFor("go")+`, {name: bash, args: {command: touch other}}]}]},
		{when: Child 3., replies: [{calls: [`+waitsFor("go")+`, {name: bash, args: {command: touch same}}]}, {text: ok}]},
		{when: Child 4., replies: [
			{calls: [`+waitsFor("ask")+`, {name: question, args: {questions: [
				{question: "Which colours?", multiple: true, options: [{label: Red}, {label: Green}, {label: Blue}]}, {question: "Why?"}]}}]},
			{expect: ['Answer: Red; Blue', 'Answer: taste'], text: ok}]},
		{replies: [{calls: `+tasks(4)+`}, {text: Done.}]}]`).open("--allow", "bash(sleep *)", "--allow", "bash([ *)")
	s.press("Go", enter)
	s.see(`build › general \(job 1\) › general \(deep\) wants to use bash`, `\$ touch same`, `│  └─ \? general +deep +waiting for approval`, `❯ y`)
	s.write("go", "")
	s.see(`2 more waiting`)
	s.write("ask", "")
	s.see(`3 more waiting`, `job 4 +has a question`)
	s.press("a")
	s.see(`\(job 2\) wants to use bash · 1 more waiting`, `✓ general job 1`, `✓ general job 3`, `❯ y`)
	s.press(ctrl('t'))
	s.see(`❯ .* job 2`)
	s.press("x")
	s.see(`✗ general job 2 · interrupted`, `\(job 4\) asks \(1 of 2\)`, `!more waiting`, `esc to answer`)
	s.press(escape)
	s.see(`❯ 1`)
	s.press("1", "3", enter)
	s.see(`Why\?`, `┃ ❯`)
	s.press("taste", enter)
	s.see(idle, `● Done`)
}

func TestScreenOpensMessagesAndStopsAChild(t *testing.T) {
	s := newDesk(t, `conversations: [
		{when: Child 1., replies: [{hang: true}]},
		{when: Child 2., replies: [{text: I am the second., calls: [`+waitsFor("go")+`]}]},
		{when: Be brief, replies: [{text: Brief it is., calls: [`+waitsFor("never")+`]}]},
		{when: Child 3., replies: [{hang: true}]},
		{replies: [{calls: `+tasks(3)+`}, {expect: '(status: interrupted[\s\S]*){3}', text: All stopped.}]}]`).open("--mode", "auto")
	s.press("Go", enter)
	s.see(`├─ . general +job 2 +bash until.* claude-sonnet-4-6 +\d\.?\d*k +\$0\.\d+ +\d+s`, `3 agents · 3 running`)
	s.press(down, down, enter)
	s.see(`▌ Child 2\.`, `● I am the second`, `Message general`)
	s.press("Be brief", enter)
	s.see(`queued: Be brief`)
	s.write("go", "")
	s.see(`▌ Be brief`, `● Brief it is`, `!queued`)
	s.press(ctrl('x'))
	s.see(`■ Interrupted`)
	s.press("More", enter)
	s.see(`general has ended, and did not get the message`, `^❯ More$`)
	s.press(ctrl('u'), escape)
	s.see(`2 running · 1 stopped`, `!Brief it is`)
	s.press("X")
	s.see(idle, `● All stopped`)
}

func TestScreenStaysReadableWith64Children(t *testing.T) {
	d := newDesk(t, `conversations: [
		{when: Child 60., replies: [{calls: [{name: bash, args: {command: touch f}}]}]},
		{when: "Child ", replies: [{hang: true, times: -1}]},
		{replies: [{calls: `+tasks(64)+`}]}]`)
	d.width, d.height = 40, 30
	s := d.open()
	s.press("Go", enter)
	s.see(`job 1 `, `\? general +waiting for approval`, `… and \d+ more`, `64 agents · 63 running · 1 waiting`, `\$ touch f`, `normal mode`)
	s.press(escape)
	if text := s.see(idle, `■ Interrupted`, `!running`); strings.Count(text, "✗ general job") != 64 {
		t.Errorf("want a line for each child:\n%s", text)
	}
}
