// Packaging writes cadre's shell completions and its man page to the folder that it is given.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cadre/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./packaging DIR")
	}
	root, in := cli.NewRoot(), func(name string) string { return filepath.Join(os.Args[1], name) }
	if err := errors.Join(
		os.MkdirAll(in(""), 0o755),
		os.WriteFile(in("cadre.1"), []byte(manPage(root)), 0o644),
		root.GenBashCompletionFileV2(in("cadre.bash"), true),
		root.GenZshCompletionFile(in("cadre.zsh")),
		root.GenFishCompletionFile(in("cadre.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(in("cadre.ps1")),
	); err != nil {
		log.Fatal(err)
	}
}

// manPage describes every command on one page, in the words of its --help.
func manPage(root *cobra.Command) string {
	root.InitDefaultVersionFlag()
	page := new(strings.Builder)
	fmt.Fprintf(page, ".TH CADRE 1\n.SH NAME\ncadre \\- %s\n.SH SYNOPSIS\n.B cadre\n[COMMAND] [flags]\n.SH DESCRIPTION\n", escape(root.Short))
	describe(page, root)
	page.WriteString(".SH COMMANDS\n")
	var list func(*cobra.Command)
	list = func(group *cobra.Command) {
		for _, command := range group.Commands() {
			if command.IsAvailableCommand() {
				fmt.Fprintf(page, ".SS %s\n", escape(command.UseLine()))
				describe(page, command)
				list(command)
			}
		}
	}
	list(root)
	page.WriteString(".SH FILES\n.TP\n~/.cadre, or $CADRE_HOME\nYour settings, agents, plugins and conversations.\n" +
		".TP\n\\&.cadre\nA project's settings and agents.\n.TP\n/usr/share/doc/cadre\nThe manual, if cadre came from a package.\n")
	return page.String()
}

func describe(page *strings.Builder, command *cobra.Command) {
	about := command.Long
	if about == "" {
		about = command.Short + "."
	}
	for _, block := range []string{about, command.LocalFlags().FlagUsagesWrapped(100), command.Example} {
		if block = strings.TrimRight(block, "\n"); block != "" {
			fmt.Fprintf(page, ".nf\n%s\n.fi\n.sp\n", escape(block))
		}
	}
}

// escape keeps roff from reading text as requests, and from restyling what a reader would paste.
func escape(text string) string {
	var escaped strings.Builder
	for _, r := range strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "\n.", "\n\\&.").Replace("\n" + text)[1:] {
		if r < 0x80 {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\[u%04X]`, r)
		}
	}
	return escaped.String()
}
