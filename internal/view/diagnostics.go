package view

import (
	"bufio"
	"fmt"
	"io"

	"cadre/internal/config"
	"cadre/internal/diag"
	"cadre/internal/plain"
)

// PrintDiagnostics prints each with an empty line after it.
func PrintDiagnostics(w io.Writer, paths config.Paths, found []diag.Diagnostic) {
	out := bufio.NewWriter(w)
	defer out.Flush()
	for _, d := range found {
		d.Path = ShortPath(paths, d.Path)
		fmt.Fprintf(out, "%s\n\n", plain.Visible(d.Error()))
	}
}

// CountDiagnostics sums them up in a sentence.
func CountDiagnostics(found []diag.Diagnostic) string {
	if len(found) == 0 {
		return "No faults found."
	}
	count := map[diag.Severity]int{}
	for _, d := range found {
		count[d.Severity]++
	}
	return fmt.Sprintf("%s, %s, %s.", plain.Count(count[diag.Error], "error"), plain.Count(count[diag.Warning], "warning"), plain.Count(count[diag.Note], "note"))
}
