package catalog

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// literals returns the text of a command's words, without their quotes.
func literals(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		for _, s := range spansOf(word.Parts, "", false) {
			words[i] += s.text
		}
	}
	return words
}

// isProgram reports whether a word names one of some programs, in any folder and of any version.
func isProgram(word, programs string) bool {
	return slices.Contains(strings.Fields(programs), strings.TrimRight(path.Base(word), "0123456789."))
}

// hasOption reports whether a word is short options, of which the last is one of some letters.
func hasOption(word, letters string) bool {
	return len(word) > 1 && word[0] == '-' && word[1] != '-' && strings.ContainsAny(word[len(word)-1:], letters)
}

// evaluatesText reports whether a shell reads some text as code, which a variable or a pipe could bring there from any word.
func evaluatesText(file *syntax.File) (does bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			does = true
		case *syntax.BinaryTest:
			does = does || slices.Contains([]string{"-eq", "-ne", "-le", "-ge", "-lt", "-gt"}, node.Op.String())
		case *syntax.CallExpr:
			words := literals(node)
			for i, word := range words {
				isRun := i == 0 || isProgram(words[0], "builtin command docker doas env exec find kubectl nice nohup sudo timeout xargs")
				first := slices.IndexFunc(words[i+1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "pipefail" })
				// A shell that is given a file runs that.
				hasNoFile := first < 0 || slices.ContainsFunc(words[i+1:i+1+first], func(arg string) bool { return strings.ContainsAny(arg, "cs") && arg[1] != '-' })
				does = does || isRun && (isProgram(word, "eval trap ssh su watch") || isProgram(word, "sh ash bash dash fish ksh zsh") && hasNoFile)
			}
		}
		return !does
	})
	return does
}

// inlineScripts returns the places of the words that an interpreter would run.
func inlineScripts(words []string) (places []int) {
	for i, word := range words {
		firstIsScript := isProgram(word, "awk gawk mawk sed")
		if !firstIsScript && !isProgram(word, "bun lua mysql node osascript perl php psql pwsh python ruby") {
			continue
		}
		for at := i + 1; at < len(words); at++ {
			before, arg := words[at-1], words[at]
			switch {
			case hasOption(before, "ceEpr") && !strings.HasPrefix(arg, "-"), slices.Contains([]string{"--command", "--eval", "--expression", "--print"}, before),
				len(arg) > 2 && hasOption(arg[:2], "ce"), strings.HasPrefix(arg, "--eval="):
				places, firstIsScript = append(places, at), false
			case strings.HasPrefix(arg, "-"), hasOption(before, "vF"):
			case firstIsScript:
				places, firstIsScript = append(places, at), false
			case path.Ext(arg) != "": // the rest is for a script in a file
				at = len(words)
			}
		}
	}
	return places
}
