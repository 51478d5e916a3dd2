package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"
)

// TestEveryCommandHasAnExample also holds that cadre accepts the flags and arguments of each.
func TestEveryCommandHasAnExample(t *testing.T) {
	for queue := []*cobra.Command{NewRoot()}; len(queue) > 0; queue = append(queue[1:], queue[0].Commands()...) {
		path, shown := queue[0].CommandPath(), false
		for _, args := range callsOfCadre(t, queue[0].Example) {
			root := NewRoot()
			command, rest, err := root.Find(expandPrint(root, args))
			if err == nil {
				err = command.ParseFlags(rest)
			}
			if err == nil {
				err = command.ValidateArgs(command.Flags().Args())
			}
			if err != nil || command.HasSubCommands() && command.Flags().NArg() > 0 {
				t.Errorf("%s: the example %q is refused: %v", path, args, err)
				continue
			}
			shown = shown || strings.HasPrefix(command.CommandPath(), path)
		}
		if !shown {
			t.Errorf("%s has no example of itself", path)
		}
	}
}

// callsOfCadre returns the arguments of each call in a script.
func callsOfCadre(t *testing.T, script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatalf("%s\n%v", script, err)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "cadre" {
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, strings.Trim(script[word.Pos().Offset():word.End().Offset()], `"'`))
			}
			calls = append(calls, args)
		}
	}
	return calls
}
