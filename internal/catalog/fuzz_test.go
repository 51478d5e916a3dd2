package catalog

import (
	"testing"
)

// Whatever the arguments are, they add no shell snippet to a command or skill.
func FuzzExpand(f *testing.F) {
	f.Add("$1 $ARGUMENTS[0] !`echo \"$2\"` ${CLAUDE_PROJECT_DIR}\n```!\nls '$0'\n```\n", "a \"b c\" !`d` $1")
	f.Fuzz(func(t *testing.T, text, arguments string) {
		snippets := func(arguments string) (count int, err error) {
			_, err = use(text, arguments).Expand(func(string) (string, error) { count++; return "!`more`", nil })
			return count, err
		}
		without, refused := snippets("")
		if with, err := snippets(arguments); err == nil && refused == nil && with != without {
			t.Fatalf("%d snippets became %d", without, with)
		}
	})
}
