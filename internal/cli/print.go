package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"cadre/internal/diag"
	"cadre/internal/event"
	"cadre/internal/plain"
	"cadre/internal/view"
)

func printError(err error) {
	text := strings.TrimSpace(err.Error())
	if _, placed := errors.AsType[diag.Diagnostic](err); !placed {
		text = "cadre: " + text
	}
	fmt.Fprintln(os.Stderr, plain.Visible(text))
}

func printNotice(w io.Writer, notice string) { fmt.Fprintln(w, "note:", plain.Visible(notice)) }

func printNotices(notices []string) {
	for _, notice := range notices {
		printNotice(os.Stderr, notice)
	}
}

// printText leaves a file's text as it is, unless it goes to a terminal.
func printText(text string) error {
	if isTerminal(os.Stdout) {
		text = plain.Visible(text)
	}
	_, err := os.Stdout.WriteString(text)
	return err
}

// printPath gives the result of a command that acts on one file.
func printPath(path string, asJSON bool) error {
	if asJSON {
		return printJSON(os.Stdout, struct {
			Path string `json:"path"`
		}{path})
	}
	_, err := fmt.Println(plain.Visible(path))
	return err
}

// printReport prints a value as JSON, or else with write.
func printReport(value any, asJSON bool, write func(io.Writer, view.Page)) error {
	if asJSON {
		return printJSON(os.Stdout, value)
	}
	out := bufio.NewWriter(os.Stdout)
	write(out, view.PageOf(os.Stdout))
	return out.Flush()
}

func printJSON(w io.Writer, value any) error {
	encoder := newJSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// newJSONEncoder returns an encoder whose output is safe to show in a terminal.
func newJSONEncoder(w io.Writer) *json.Encoder { return event.NewEncoder(visibleJSON{w}) }

type visibleJSON struct{ w io.Writer }

func (v visibleJSON) Write(encoded []byte) (int, error) {
	_, err := io.WriteString(v.w, plain.VisibleJSON(string(encoded)))
	return len(encoded), err
}
