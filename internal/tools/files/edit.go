package files

import (
	_ "embed" // for the description
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"cadre/internal/fsutil"
	"cadre/internal/tool"
)

//go:embed edit.txt
var editDescription string

const (
	maxShownLines  = 20
	maxShownLine   = 300
	maxShownPlaces = 10
)

type editArgs struct {
	Path       string `json:"path" alias:"file_path,file,filename,absolute_path,target_file"`
	Old        string `json:"old_string" alias:"old_str,old_text,old"`
	New        string `json:"new_string" alias:"new_str,new_text,new"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func (l *fileLocks) prepareEdit(env tool.Env, args editArgs) (tool.Plan, error) {
	if args.Old == args.New {
		return tool.Plan{}, errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	t, err := locateFile(env, args.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	return l.plan(t, func(d *document, grant tool.Grant) (tool.Output, error) { return d.edit(args, grant) }), nil
}

func (d *document) edit(args editArgs, grant tool.Grant) (tool.Output, error) {
	if rest, ok := strings.CutPrefix(args.Old, fsutil.BOM); ok && d.hasBOM {
		args.Old, args.New = rest, strings.TrimPrefix(args.New, fsutil.BOM)
	}
	switch {
	case args.Old == "" && d.text == "":
		return d.write(args.New)
	case args.Old == "":
		return tool.Output{}, fmt.Errorf("old_string is empty, but %s is not; give the text to replace, or a line to insert next to", d)
	case !d.exists:
		return tool.Output{}, d.explain(fs.ErrNotExist, grant)
	}

	mayShow := mayRead(grant, d.path)
	c, err := substitute(d.text, args.Old, args.New, args.ReplaceAll)
	switch {
	case errors.Is(err, errNoMatch) && mayShow:
		err = fmt.Errorf("%w. %s", err, missAdvice(d.text, args.Old, args.New))
	case err == nil && c.text == d.text:
		err = errors.New("it already reads as new_string would make it")
	}
	if err != nil {
		return tool.Output{}, fmt.Errorf("%s was not changed: %w", d, err)
	}
	saw, err := d.save(c.text)
	if err != nil {
		return tool.Output{}, err
	}

	out := tool.Output{Text: fmt.Sprintf("Edited %s at %s.", d, places(d.text, c.starts))}
	if d.known { // otherwise the rest of the file is still news to the agent
		out.Saw = saw
	}
	if c.loose {
		out.Text += " old_string matched only with indentation and trailing space ignored, and new_string was indented to fit."
	}
	if mayShow {
		first := 1 + strings.Count(c.text[:c.starts[0]], "\n")
		out.Text += numbered(c.text, first-1, first+max(1, lineCount(c.firstText)))
	}
	return out, nil
}

// missAdvice says why old may have failed to match, and shows what is there.
func missAdvice(text, old, replacement string) string {
	var advice string
	for marker := range redactions(old) {
		advice = marker + " stands for a secret and is not in the file; match only the text before or after it. "
	}
	switch {
	case strings.Contains(old, replacementChar):
		advice = replacementChar + " stands for bytes that are not UTF-8; match only the text before or after it. "
	case len(replacement) > 20 && strings.Contains(toLF(text), replacement):
		advice = "new_string is there already, so this edit may have been made. "
	}
	wanted := trimmedLines(strings.TrimSpace(old))
	at := nearestLine(trimmedLines(text), wanted)
	if at < 0 {
		return advice + "Nothing is like it; read the file again."
	}
	return advice + "The nearest lines are:" + numbered(text, at, at+len(wanted)+1)
}

// numbered shows the lines from first to last as read does, each after a line break.
func numbered(text string, first, last int) string {
	var shown strings.Builder
	first = max(first, 1)
	number := 0
	for line := range strings.Lines(text) {
		switch number++; {
		case number > last:
			return shown.String()
		case number < first:
		case number < first+maxShownLines-3 || number > last-3:
			fmt.Fprintf(&shown, "\n%d\t%s", number, clip(strings.TrimRight(line, "\r\n"), maxShownLine))
		case number == last-3:
			shown.WriteString("\n…")
		}
	}
	return shown.String()
}

// places names the lines that hold the given offsets, which are in order.
func places(text string, offsets []int) string {
	var numbers []string
	line, counted := 1, 0
	for _, offset := range offsets[:min(len(offsets), maxShownPlaces)] {
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(offsets) == 1 {
		return "line " + numbers[0]
	}
	if len(offsets) > maxShownPlaces {
		numbers = append(numbers, "…")
	}
	return fmt.Sprintf("%d places (lines %s)", len(offsets), strings.Join(numbers, ", "))
}
