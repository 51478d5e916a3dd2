package trust

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cadre/internal/agent"
	"cadre/internal/fsutil"
)

// launchers are the words that may stand before the script that a command runs.
const launchers = ". source exec env sh bash zsh dash fish pwsh python python3 uv uvx run node npx tsx deno bun ruby perl php"

// maxScriptBytes allows for a compiled program.
const maxScriptBytes = 256 << 20

// Scripts returns the project's files that a processor's command runs directly, as they are now.
// Those run outside the sandbox, so they are part of what the user trusts, and no agent may swap them.
func Scripts(command, dir, project string) []agent.Script {
	if command == "" {
		return nil
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil // nor can the shell run it
	}
	var scripts []agent.Script
	for node := range syntax.Preorder(parsed) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, literal(dir, project).Replace(command[word.Pos().Offset():word.End().Offset()]))
		}
		scripts = append(scripts, scriptOf(words, dir, project)...)
	}
	return scripts
}

// literal turns a word of a command into the path that it stands for.
func literal(dir, project string) *strings.Replacer {
	return strings.NewReplacer(`"`, "", "'", "", `\ `, " ", "$CLAUDE_PROJECT_DIR", project, "${CLAUDE_PROJECT_DIR}", project,
		"$CADRE_PROJECT_DIR", project, "${CADRE_PROJECT_DIR}", project, "$PWD", dir, "${PWD}", dir, "$(git rev-parse --show-toplevel)", project)
}

// scriptOf returns the project's file that a simple command runs, if there is one.
func scriptOf(words []string, dir, project string) []agent.Script {
	name := scriptAmong(words)
	path := filepath.Clean(fsutil.Abs(dir, name))
	if _, inside := fsutil.Rel(project, path); name == "" || !inside {
		return nil
	}
	return []agent.Script{{Path: path, Digest: digestOf(path)}}
}

// scriptAmong returns the word of a simple command that names a file to run, or "".
func scriptAmong(words []string) string {
	for i, word := range words {
		switch {
		case word == "-c" || word == "-m":
			return ""
		case strings.HasPrefix(word, "-") || slices.Contains(strings.Fields(launchers), filepath.Base(word)):
		case strings.Contains(word, "/") || i > 0 && strings.Contains(word, "."):
			return word
		default:
			return "" // a program on the PATH
		}
	}
	return ""
}

// Changed returns the path of the first script that is not as it was, or "".
func Changed(scripts []agent.Script) string {
	for _, script := range scripts {
		if digestOf(script.Path) != script.Digest {
			return script.Path
		}
	}
	return ""
}

func digestOf(path string) string {
	resolved, err := fsutil.Resolve(path)
	if err != nil {
		return "missing"
	}
	file, _, err := fsutil.Open(resolved)
	if err != nil {
		return "missing"
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, maxScriptBytes)); err != nil {
		return "missing"
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}
