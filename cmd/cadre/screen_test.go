//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestScreenPrintsAConversationOnce(t *testing.T) {
	long := ""
	for i := range 90 {
		long += fmt.Sprintf(`- item %d.\n`, i)
	}
	s := newDesk(t, `conversations: [{replies: [
		{expect: 'first\nsecond', thinking: Pondering., text: "I will **look**.", calls: [{name: bash, args: {command: "echo $((6*7))apples; echo pears"}}]},
		{text: "# Found\n`+long+"```go\\nreturn 1\\n```"+`", usage: {input: 50000, output: 100}}]}]`).open("--mode", "auto")
	s.press("first", ctrl('j'), "second", enter)
	text := s.see(idle, `^▌ first\n▌ second$`, `^● I will look\.$`, `✓ bash echo .* · 2 lines`, `!42apples`, `^● Found$`, `^    return 1$`,
		`build · auto mode · claude-sonnet-4-6 · 26% of 200k · \$0\.1`)
	for i := range 90 {
		if n := strings.Count(text, fmt.Sprintf("• item %d.", i)); n != 1 {
			t.Fatalf("item %d is there %d times:\n%s", i, n, text)
		}
	}
	if !strings.Contains(s.raw(), "\x1b[35mreturn") {
		t.Error("the code is not highlighted")
	}
	s.press(ctrl('o'))
	s.see(`esc back`, `return 1`)
	s.press("\x1b[H")
	s.see(`│ 42apples`, `Pondering`)
	s.press(escape, "/cost", enter)
	s.see(`!42apples`, `build \w+ · anthropic/claude-sonnet-4-6 · completed in .* 2 turns`)
	s.leave("/exit", enter)
	s.see(`To go on: cadre --resume \w+`, `!auto mode`)
}

func TestScreenShowsAReplyAsItArrivesAndEscKeepsTheConversation(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{text: "Half of a thought, and the end of it", cut: true, hang: true},
		{calls: [`+waitsFor("never")+`]},
		{expect: [interrupted, Third], expect_request: First, text: Whole.}]}]`).open("--mode", "auto")
	s.press("First", enter)
	s.see(`● Half of`, `esc to interrupt`)
	s.press(escape)
	s.see(idle, `■ Interrupted`)
	s.press("Second", enter)
	s.see(`bash until`)
	s.press("Third", enter)
	s.see(`queued: Third`)
	s.press(escape)
	s.see(idle, `✗ bash until.*interrupted`, `^❯ Third$`, `!queued`)
	s.press(enter)
	s.see(idle, `● Whole\.`)
}

func TestScreenQueuesTextAndKeepsTheModeHonest(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [`+waitsFor("go")+`]},
		{expect: 'from the user[\s\S]*Use tabs', reject_request: Now plan, calls: [{name: write, args: {path: made, content: x}}]},
		{text: Made.},
		{expect: Now plan, expect_request: Plan mode is on, text: Planned.}]}]`).open("--mode", "auto")
	s.press("Begin", enter)
	s.see(`bash until`)
	s.press("Use tabs", enter, shiftTab, "Now plan", enter)
	s.see(`queued: Use tabs`, `queued: Now plan`, `auto mode \(next prompt: plan\)`)
	s.write("go", "")
	s.see(idle, `▌ Use tabs`, `● Made[\s\S]*▌ Now plan[\s\S]*● Planned`, `build · plan mode ·`)
	s.holds("made", "x")
}

func TestScreenNeverTakesQueuedTextPastAPromptHook(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [{calls: [`+waitsFor("go")+`]}, {reject_request: hunter2, text: Done.}]}]`,
		".cadre/agents/guarded.md", "---\nmode: primary\nprocessors:\n  add: [{name: guard, on: prompt, command: '! grep -q hunter2 || { echo no passwords >&2; exit 2; }'}]\n---\nHelp.",
	).open("--mode", "auto", "--trust", "--agent", "guarded")
	s.press("Begin", enter)
	s.see(`bash until`)
	s.press("it is hunter2", enter)
	s.see(`queued: it is`)
	s.write("go", "")
	s.see(idle, `● Done[\s\S]*▌ it is hunter2\n\n✗ [\s\S]*no\s+passwords`)
}

func TestScreenCyclesAgentsAndHandsOverAPlan(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{reject_request: '"name":"write"', text: The plan is to wait.},
		{expect: Carry out the plan, expect_request: ['"name":"write"', The plan is to wait], text: Waited.}]}]`,
		".cadre/agents/aaa.md", "---\nmode: primary\n---\nMine.", ".cadre/agents/shy.md", "---\nmode: primary\nhidden: true\n---\nHidden.").open()
	for _, name := range []string{"plan", "aaa", "build", "plan"} {
		s.press(tab)
		s.see(`^  ` + name + ` · normal mode`)
	}
	for _, mode := range []string{"auto", "plan", "normal", "auto", "plan"} {
		s.press(shiftTab)
		s.see(`^  plan · ` + mode + ` mode`)
	}
	s.press("Think", enter)
	s.see(`ctrl\+s hands the plan to build`)
	s.press(ctrl('s'))
	s.see(idle, `● Waited`, `build · normal mode`)
}

func TestScreenCompletes(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [{expect: the secret sauce, text: Read.}, {expect: Greet Ada warmly, text: Hello.}]}]`,
		".cadre/agents/zebra.md", "---\ndescription: Counts stripes.\n---\nCount.", ".cadre/agents/zeta.md", "---\ndescription: x\nhidden: true\n---\nx",
		".cadre/agents/zero.md", "---\ndescription: x\ndisable: true\n---\nx", ".cadre/commands/greet.md", "---\ndescription: Says hello\n---\nGreet $ARGUMENTS warmly",
		"docs/zen garden.txt", "the secret sauce", ".gitignore", "zeal.txt\n", "zeal.txt", "").open()
	s.press("See @ze")
	s.see(`▸ @zebra +Counts stripes\.\n[\s\S]*@"docs/zen garden.txt"`, `!^..@zeta`, `!^..@zero`, `!zeal`)
	s.press("ngrd")
	s.see(`▸ @"docs/zen garden.txt"`)
	s.press(tab, enter)
	s.see(idle, `attached docs/zen garden.txt`, `● Read`)

	s.press("/hlep", enter)
	s.see(`▌ /hlep\n\n✗ there is no command /hlep; did you mean /help\?`, `^❯$`)
	s.press("/hel", enter)
	s.see(`/greet +Says hello`, `/compact +Replace`, `shift\+tab +Next mode`)
	s.press("/gre", tab, "Ada", enter)
	s.see(idle, `▌ /greet Ada`, `● Hello`)
	s.press("@nobody do it", enter)
	s.see(idle, `▌ @nobody do it\n\n✗ unknown agent`, `^❯$`)
	s.press(up)
	s.see(`^❯ @nobody do it$`)
	s.press(ctrl('u'), "/clear the cache", enter)
	s.see(`/clear takes nothing after it`, `!New conversation`)
	s.press("@doc")
	s.see(`▸ @docs/$`)
	s.press(tab, "z")
	s.see(`^❯ @docs/z$`)
}

func TestScreenManagesRoles(t *testing.T) {
	d := newDesk(t, `conversations: [{when: Written outside, replies: [{text: Audited.}]}]`,
		".cadre/agents/bad.md", "---\ndescription: x\ntrust: redonly\n---\nx", "ed", "#!/bin/sh\necho 'Written outside.' >> \"$1\"\n")
	d.env = append(d.env, "EDITOR=./ed")
	s := d.open()
	s.see(`▲ 1 fault: /lint`)
	s.press("/lint", enter)
	s.see(`bad.md:3:8: error`, `did you mean "readonly"`)
	s.press("/role delete bad", enter)
	s.see(`Delete .cadre/agents/bad.md\?`)
	s.press("n", "/role delete build", enter)
	s.see(`build is built in`)
	s.press("/role delete bad", enter, "y")
	s.see(`Deleted .cadre/agents/bad.md`, `!▲`)
	s.holds(".cadre/agents/bad.md", "")

	s.press("/role create auditor", enter)
	s.see(`Created .cadre/agents/auditor.md`, `Open it in your editor\?`)
	s.press("n", "/role edit auditor", enter)
	s.see(`auditor is defined in .cadre/agents/auditor.md`, `Open it in your editor\?`)
	s.press("y")
	s.see(`!Open it`, `normal mode`)
	s.press("/agents", enter)
	s.see(`auditor +subagent +project +\w+ +\w+`, `explore +subagent +builtin +readonly +read`)
	s.press("/agent auditor Check it", enter)
	s.see(idle, `✓ auditor Check it`, `● Audited\.`, `!agentId`)
	s.press("Note:", ctrl('g'))
	s.see(`^❯ Note:Written outside\.$`)
}

func TestScreenAsksAboutTrustOnce(t *testing.T) {
	d := newDesk(t, `conversations: [{replies: [{calls: [{name: bash, args: {command: touch made}}]}, {text: Done.}]}]`,
		".cadre/config.yaml", "permissions:\n  allow: ['bash(touch *)']\n")
	s := d.open()
	s.see(`\.cadre/config.yaml\n +new .*bash\(touch \*\)`, `Trust this project\?`, `❯ n`)
	s.press("n")
	s.see(`Not trusted`)
	s.leave(ctrl('d'))

	s = d.open()
	s.press("/trus")
	s.see(`▸ /trust`, `!Trust this project`)
	s.press(enter)
	s.see(`❯ n`)
	s.press("y", "Go", enter)
	s.see(idle, `✓ bash touch made`, `● Done`)
}

func TestScreenResumesClearsAndCompacts(t *testing.T) {
	d := newDesk(t, `conversations: [
		{when: "<log>", replies: [{expect: Rename it, text: A short summary.}]},
		{when: Other, replies: [{expect_request: claude-haiku, reject_request: Rename it, text: Fresh.}]},
		{replies: [
			{calls: [{name: edit, args: {path: README.md, old_string: shop, new_string: store}}]}, {text: Renamed.},
			{expect: ['A short summary', 'The user ran[\s\S]*A store', 'REDACTED'], reject_request: [Renamed, ghp_], expect_request: 'Be mine', text: Resumed.}]}]`,
		".cadre/agents/mine.md", "---\nmode: primary\n---\nBe mine.", "key", "ghp_"+strings.Repeat("a", 36))
	s := d.open("--agent", "mine", "--mode", "auto")
	s.press("Rename it", enter)
	s.see(idle, `● Renamed`)
	s.press("/clear", enter, "/models", enter)
	s.see(`New conversation`, `Choose a model`, `!\$0\.\d{4}\n+\z`)
	s.press("anthropic/claude-haiku-4-5", enter, "Other", enter)
	s.see(idle, `● Fresh`, `mine · auto mode · claude-haiku-4-5`)
	s.leave(ctrl('c'), ctrl('c'))

	s = d.open()
	s.press(up, up, up, up)
	s.see(`^❯ Rename it$`)
	s.press(ctrl('u'), "/history", enter)
	s.see(`❯ Other .*\n.* Rename it .* mine · completed`)
	s.press(down, enter)
	s.see(`▌ Rename it`, `1 - A shop\.\n +1 \+ A store\.`, `mine · auto mode · claude-sonnet-4-6 · \d% of 200k · \$0\.0`)
	s.press("/compact", enter, "!cat README.md key", enter, "Go on", enter)
	s.see(idle, `Compacted`, `▌ !cat README.md key\n  A store`, `● Resumed`)
	s.leave(ctrl('d'))
	d.open("--continue").see(`● Resumed`, `mine · auto mode`)
}

func TestScreenRereadsTheConfig(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [{name: read, args: {path: README.md}}]}, {expect: A shop, text: One.},
		{calls: [{name: read, args: {path: README.md}}]}, {expect: Refused, text: Two.}]}]`).open()
	s.press("Read", enter)
	s.see(idle, `● One`)
	s.write(".cadre/config.yaml", "permissions: {deny: ['read(README.md)']}")
	s.press("Again", enter)
	s.see(idle, `✗ read README.md\n +Refused`, `● Two`)
}

func TestScreenRunsATeamAfreshEachTime(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [{text: Round one.}, {text: Round two.}]}]`, ".cadre/teams/solo.yaml", "steps: [{id: only, agent: general}]").open()
	s.press("/team solo Look", enter)
	s.see(idle, `▌ /team solo Look`, `✓ only \(general\)`, `● Round one`)
	s.press("/team solo Look", enter)
	s.see(idle, `● Round two`, `!earlier`)
}

func TestScreenWithoutATerminalOrAModel(t *testing.T) {
	d := newDesk(t, "")
	piped := exec.Command(filepath.Join(binDir, "cadre"))
	piped.Dir, piped.Env = d.dir, d.env
	if output, _ := piped.CombinedOutput(); piped.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), `cadre run "TASK"`) {
		t.Errorf("exit status %d: %s", piped.ProcessState.ExitCode(), output)
	}
	d.env = append(d.env, "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=", "CADRE_MODEL=", "OLLAMA_HOST="+d.model.URL+"/none")
	s := d.open()
	s.see(`✗ `, `no model`)
	s.press("Hello", enter)
	s.see(idle, `✗ [\s\S]*^▌ Hello\n\n✗ `, `^❯$`)
}

func TestScreenUndoes(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [{name: edit, args: {path: README.md, old_string: shop, new_string: store}}]}, {text: Renamed.},
		{expect: '(?i)und(o|id)[\s\S]*README.md', text: Noted.}, {text: Idled.}]}]`).open("--mode", "auto")
	s.press("Rename it", enter, "/undo", enter)
	s.see(idle, `Undid "Rename it"`)
	s.holds("README.md", "A shop.\n")
	s.press("And now?", enter)
	s.see(idle, `● Noted`)
	s.press("/redo", enter, "/clear", enter, "/undo", enter)
	s.see(idle, `Redid "Rename it"`, `this conversation has changed nothing yet`)
	s.press("Idle", enter, "/undo", enter)
	s.see(idle, `There is nothing to undo`)
	s.holds("README.md", "A store.\n")
}

func TestScreenAttachesFilesToQueuedText(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [
		{calls: [`+waitsFor("go")+`]},
		{expect: ['the recipe', REDACTED], reject_request: [ghp_, the password], calls: [{name: write, args: {path: src, content: new}}]},
		{text: Done.},
		{expect_request: the recipe, text: Still there.}]}]`,
		"src", "the recipe ghp_"+strings.Repeat("a", 36), "vault", "the password").open("--mode", "auto", "--deny", "read(vault)")
	s.press("Begin", enter)
	s.see(`bash until`)
	s.press("See @vault and @src", enter) // whose letters @researcher has too
	s.see(`queued: See @vault and @src$`)
	s.write("go", "")
	s.see(idle, `@vault is not attached`, `▌ See @vault and @src\n  attached src$`, `● Done`)
	s.holds("src", "new")
	s.press("More", enter)
	s.see(idle, `● Still there`)
}

func TestScreenShowsACommandsOutputAsItComes(t *testing.T) {
	s := newDesk(t, "").open()
	s.press(ctrl('o'), "!seq 100; until [ -e go ]; do sleep 0.05; done; echo $((6*7))x", enter)
	s.see(`^  99\n  100$`, `Running`)
	s.write("go", "")
	if text := s.see(idle, `^  1\n  2$`, `^  100\n  42x$`); strings.Count(text, "  99\n") != 1 {
		t.Errorf("want the output once:\n%s", text)
	}
}

func TestScreenTakesAPasteThatIsNotMarked(t *testing.T) {
	s := newDesk(t, `conversations: [{replies: [{text: Got it.}]}]`).open()
	const lines = 5000
	s.press(strings.Repeat("one more line\n", lines), "end", enter)
	s.see(idle, `● Got it`)
	if n := strings.Count(string(s.model.Requests()[0]), "one more line"); n != lines {
		t.Errorf("the model got %d of the %d lines", n, lines)
	}
}
