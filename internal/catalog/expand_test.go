package catalog

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/catalog/dialect"
)

func use(text, arguments string) Use {
	return Use{Template: &Template{Template: dialect.Template{Text: text}, file: &file{root: &root{}}}, Arguments: arguments, Project: "/my project"}
}

func TestPlaceholders(t *testing.T) {
	for _, c := range [][3]string{
		{"$1/$0/$2", `a "b c"`, "b c/a/$2"},
		{"$ARGUMENTS[1] $ARGUMENTS[7] $ARGUMENTS", `it's 'x y'`, `x y $ARGUMENTS[7] it's 'x y'`},
		{`\$0 \\$0 \$HOME $ \$ARGUMENTS`, "a", `$0 \\a \$HOME $ $ARGUMENTS`},
		{"In ${CLAUDE_PROJECT_DIR}, $5.", "a", "In /my project, $5.\n\nARGUMENTS: a"},
		{"<$ARGUMENTS>", "", "<>"},
		{`It costs \$0.`, "a", "It costs $0.\n\nARGUMENTS: a"},
		{"Hello!`x` and `!`y`, !`a $ARGUMENTS`\n```!\nb ${CLAUDE_PROJECT_DIR}\nc\n```", "1 2;", "Hello!`x` and `!`y`, {a 1 '2;'}\n{b '/my project'\nc}"},
	} {
		got, err := use(c[0], c[1]).Expand(func(command string) (string, error) { return "{" + command + "}", nil })
		if got != c[2] || err != nil {
			t.Errorf("%q with %q: got %q, %v", c[0], c[1], got, err)
		}
	}
}

func TestArgumentsAreNotRunByOtherPrograms(t *testing.T) {
	for snippet, refused := range map[string]bool{
		`python3 -c "print('$0')"`: true, `python3.12 -u -c"print('$0')"`: true, `node --eval "f('$0')"`: true, `perl -ne 'print if /$0/' a`: true,
		`sed -n "/$0/p" a`: true, `sed -e p -e "/$0/p" a`: true, `awk -F , -v a=b '/$0/'`: true, `ssh host ls $0`: true, `bash -o pipefail "-c" "ls $0"`: true,
		`n=$0; echo $((n))`: true, `n=$0; [[ $n -gt 1 ]]`: true, `declare $0`: true, `find . -exec sh -c "ls $0" \;`: true,
		`bash ${CLAUDE_PROJECT_DIR}/a.sh -c $0`: false, `python3 "${CLAUDE_PROJECT_DIR}/a.py" -e $0`: false, `python3 -c 'import sys' $0`: false,
		`sed -n 1p $0`: false, `sed -e p $0`: false, `awk -v a=$0 '{ print \$1 }' $0`: false, `git log --grep $0 | awk NF`: false, `npm run eval -- $0`: false,
		`sh -c 'ls "${CLAUDE_PROJECT_DIR}"'`: false, `export A=$0`: false,
	} {
		if _, err := use("!`"+snippet+"`", `"a; b" "c; d"`).Unrun(); (err != nil) != refused {
			t.Errorf("%s: %v", snippet, err)
		}
		if _, err := use("!`"+snippet+"`", "plain").Unrun(); err != nil {
			t.Errorf("%s, with a plain word: %v", snippet, err)
		}
	}
}

// The shell itself is the oracle: wherever a placeholder stands, it prints the argument, or the snippet is refused.
func TestArgumentsStayText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("it needs sh")
	}
	quotable := []string{`printf %s $0`, `printf %s "$0"`, `printf %s '$0'`, `x=$0; printf %s "$x"`, `printf %s "$(printf %s "$0")"`, `printf %s "$(printf %s $0)"`}
	others := []string{"cat <<E\n$0\nE", "printf %s \"`printf %s $0`\"", `printf %s "${unset:-$0}"`, `x=\\\$0; printf %s "${x#?}"`,
		`sh -c "printf %s $0"`, `env sh -ec 'printf %s $0'`, `eval printf %s $0`, `x=$0; eval "printf %s $x"`, `echo "printf %s $0" | sh`, `awk 'BEGIN { printf "%s", "$0" }'`}
	pieces := []string{"a", "b", " ", "'", `\`, "$0", "$ARGUMENTS", "$(echo x)", "`echo x`", "!`echo x`", ";", "*", "~", "#", "{a,b}", "\nE\nx", "é", "CADRE0VALUE0"}
	rapid.Check(t, func(t *rapid.T) {
		word := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5).Draw(t, "word"), "")
		snippet := rapid.SampledFrom(append(quotable, others...)).Draw(t, "snippet")
		got, err := use("$0|\n```!\n"+snippet+"\n```", `"`+word+`"`).Expand(func(command string) (string, error) {
			out, err := exec.Command("sh", "-c", command).Output()
			return strings.TrimSuffix(string(out), "\n"), err
		})
		if err != nil && strings.Contains(err.Error(), "would not stay text") && strings.Contains(strings.Join(others, ""), snippet) {
			return
		}
		if err != nil || got != word+"|\n"+word {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
