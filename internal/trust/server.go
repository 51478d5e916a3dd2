package trust

import (
	"fmt"
	"maps"
	"slices"

	"cadre/internal/agent"
	"cadre/internal/fsutil"
)

// PinServer fixes the folder that a project's MCP server runs in, and the project's script that it runs, if any.
func PinServer(s *agent.MCPServer, dir, project string) {
	s.Dir, _ = fsutil.Rel(project, dir)
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		words[i] = literal(dir, project).Replace(word)
	}
	s.Scripts = scriptOf(words, dir, project)
}

// ServerAsks spells out what an MCP server's entry does. Records hold digests of these
// sentences, so rewording one makes every user's trust lapse.
func ServerAsks(s agent.MCPServer, project string) (asks []string) {
	if s.Command != "" {
		asks = append(asks, fmt.Sprintf("starts the MCP server %s: %q%s%s", s.Name, append([]string{s.Command}, s.Args...),
			describePairs("variable", s.Env), DescribeScripts(s.Scripts, project)))
	}
	if s.URL != "" {
		text := fmt.Sprintf("connects to the MCP server %s: %s%s", s.Name, s.URL, describePairs("header", s.Headers))
		if s.OAuth != (agent.OAuthClient{}) {
			text += fmt.Sprintf("\nas the OAuth client %q, with the secret %q", s.OAuth.ID, s.OAuth.Secret)
		}
		asks = append(asks, text)
	}
	return asks
}

// DescribeScripts returns a line for each script, to follow the command that runs them.
func DescribeScripts(scripts []agent.Script, project string) (text string) {
	for _, script := range scripts {
		rel, _ := fsutil.Rel(project, script.Path)
		text += fmt.Sprintf("\nwith %s as it is now (%s)", rel, script.Digest)
	}
	return text
}

func describePairs(kind string, pairs map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		text += fmt.Sprintf("\nwith the %s %s: %s", kind, name, pairs[name])
	}
	return text
}
