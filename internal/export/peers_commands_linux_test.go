package export

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cadre/internal/catalog"
	"cadre/internal/config"
	"cadre/internal/scripted"
)

func TestPeersExpandCommandsAlike(t *testing.T) {
	eachPeer(t, func(p peer) {
		const body = "---\ndescription: Shows its arguments\narguments: [first, second]\n---\n"
		files, arguments := map[string]string{".opencode/commands/sub/show.md": body + "<$1> <$2> <$ARGUMENTS>"}, "a b c"
		names := []string{"sub/show"}
		if p.to == Claude {
			all := body + `<$0> <$1> <$7> <$ARGUMENTS[2]> <$ARGUMENTS> <$second> <\$0> <\\$0> <\$x>`
			files = map[string]string{
				".claude/commands/sub/show.md": all, ".claude/commands/plain.md": "No placeholder.",
				"kit/.claude-plugin/plugin.json": `{"name": "tools", "commands": ["./extra/where.md"]}`,
				"kit/extra/where.md":             "In ${CLAUDE_PLUGIN_ROOT}, $0.", "kit/skills/chart/SKILL.md": body + "In ${CLAUDE_SKILL_DIR}, $first.",
			}
			names, arguments = []string{"sub:show", "plain", "tools:where", "tools:chart"}, `a "b c" 'd'`
		}
		for name, text := range files {
			put(p, filepath.Join(p.project, name), text)
		}
		o := catalog.Options{Paths: config.Paths{Project: p.project, Dir: p.project}}
		if p.to == Claude {
			o.PluginDirs = []string{"kit"}
		}
		library, err := catalog.OpenLibrary(o)
		check(p, err)
		for _, name := range names {
			server := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{{Replies: []scripted.Reply{{Text: "Done.", Times: -1}}}}})
			if p.to == Claude {
				p.run(server.URL, "/"+name+" "+arguments, "--plugin-dir", "kit")
			} else {
				p.run(server.URL, append([]string{"--command", name}, strings.Fields(arguments)...)...)
			}
			server.Close()
			ours, err := catalog.Use{Template: library.Command(name), Arguments: arguments}.Unrun()
			check(p, err)
			if strings.HasPrefix(ours, "The skill") { // each program has a heading of its own
				_, ours, _ = strings.Cut(ours, "\n\n")
			}
			words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
			if theirs := text(gjson.GetBytes(server.Requests()[0], "messages.0.content")); !strings.Contains(words(theirs), words(ours)) {
				p.Errorf("/%s is\n%s\nand for %s\n%s", name, ours, p.to, theirs[max(0, len(theirs)-400):])
			}
		}
	})
}
