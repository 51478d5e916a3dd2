package catalog

import (
	"fmt"
	"strings"
	"testing"
)

func TestTemplatePrecedence(t *testing.T) {
	order := []string{
		"p/.cadre/skills/x/SKILL.md", "p/.claude/skills/x/SKILL.md", "p/.agents/skills/x/SKILL.md", "p/.cadre/commands/x.md", "p/.claude/commands/X.md", "p/.opencode/command/x.md",
		"h/.cadre/skills/x/SKILL.md", "h/.claude/skills/x/SKILL.md", "h/.agents/skills/x/SKILL.md", "h/.cadre/commands/x.md", "h/.claude/commands/x.md", "h/.config/opencode/commands/x.md",
		"p/kit/skills/x/SKILL.md", "p/kit/commands/x.md",
	}
	for i, winner := range order {
		files := tree{}
		for _, path := range order[i:] {
			files[path] = path
		}
		o := files.write(t)
		o.PluginDirs = []string{"kit"}
		c := mustLoad(t, o)
		equal(t, "/x", c.Command("x").Text, winner)
		equal(t, "/kit:x", c.Command("kit:x").Text, order[max(i, len(order)-2)])
		for first := range c.Commands() {
			equal(t, "the first listed", first.Text, winner)
			break
		}
	}
}

func TestPluginServers(t *testing.T) {
	o := tree{
		"p/kit/.mcp.json":                  `{"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["${HOME}"], "disabledTools": ["drop"]}}`,
		"p/kit/.claude-plugin/plugin.json": `{"name": "tools", "mcpServers": {"api": {"url": "https://example.com/mcp"}}}`,
	}.write(t)
	o.PluginDirs = []string{"kit"}
	servers, denials := mustLoad(t, o).Servers()
	dir := servers[1].Env["CLAUDE_PLUGIN_ROOT"]
	contains(t, dir, o.Paths.Project, "kit")
	equal(t, "the servers", fmt.Sprintln(servers[0].Name, servers[1].Name, servers[1].Command, servers[1].Args, denials),
		"plugin_tools_api plugin_tools_db "+dir+"/db [${HOME}] [mcp__plugin_tools_db__drop]\n")
}

func BenchmarkCommands(b *testing.B) {
	for _, count := range []int{0, 1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			files := tree{}
			for i := range count {
				text := "---\ndescription: Knows one part of the code.\n---\n" + strings.Repeat("Say what is wrong with $0, and where it is.\n", 100)
				files[fmt.Sprintf("p/.cadre/skills/s%d/SKILL.md", i)], files[fmt.Sprintf("p/.cadre/commands/c%d.md", i)] = text, text
			}
			library, err := OpenLibrary(files.write(b))
			check(b, err)
			for b.Loop() {
				found := 0
				for range library.Commands() {
					found++
				}
				if found != 2*count {
					b.Fatal("found", found)
				}
			}
		})
	}
}

func TestACollectionsRulesAreItsOwn(t *testing.T) {
	o := tree{
		"kit/opencode.json":           `{"permission": {"bash": "deny"}}`,
		"kit/.opencode/agent/ours.md": "---\ndescription: Ours.\n---\nGo.",
		"p/.opencode/agent/theirs.md": "---\ndescription: Theirs.\n---\nGo.",
	}.write(t)
	o.PluginDirs = []string{"../kit"}
	c := mustLoad(t, o)
	for name, want := range map[string]bool{"kit:ours": true, "theirs": false, "build": false} {
		equal(t, name+" is denied bash", strings.Contains(fmt.Sprint(mustFind(t, c, name).Profile.Tools.Deny), "bash"), want)
	}
}
