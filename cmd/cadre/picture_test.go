//go:build unix

package main

//go:generate go test -run TestPicture -picture ../../docs/screen.svg

import (
	"flag"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

var picturePath = flag.String("picture", "", "write the README's picture to this file")

const pictureScript = `
conversations:
- when: Review the change to Total
  replies:
  - calls: [{name: read, args: {path: cart/total.go}}]
  - hang: true
- when: Find the callers of Total
  replies:
  - calls: [{name: grep, args: {pattern: Total}}]
  - text: Only checkout calls it.
- when: Test the cart package
  replies:
  - calls: [{name: bash, args: {command: go test ./cart}}]
- replies:
  - calls: [{name: read, args: {path: cart/total.go}}]
  - text: "` + "`Total`" + ` rounds the discount **for each item**. It should round once."
    calls:
    - name: edit
      args:
        path: cart/total.go
        old_string: "item.Price * (100 - percentOff) / 100\n\t}\n\treturn sum"
        new_string: "item.Price\n\t}\n\treturn sum * (100 - percentOff) / 100"
  - calls:
    - {name: task, args: {subagent_type: explore, description: Find the callers, prompt: Find the callers of Total}}
    - {name: task, args: {subagent_type: reviewer, description: Review the fix, prompt: Review the change to Total}}
    - {name: task, args: {subagent_type: tester, description: Test the cart, prompt: Test the cart package}}
`

// TestPicture plays the scene in the README.
func TestPicture(t *testing.T) {
	d := newDesk(t, pictureScript, "cart/total.go",
		"package cart\n\nfunc Total(items []Item, percentOff int) (sum int) {\n\tfor _, item := range items {\n\t\tsum += item.Price * (100 - percentOff) / 100\n\t}\n\treturn sum\n}\n")
	d.width, d.height = 104, 46
	s := d.open("--allow", "edit")
	s.press("Big carts come out a few cents short. Fix it, then have it reviewed and tested.", enter)
	s.see(`✓ explore`, `reviewer +Review the fix +thinking +\S+ +\d\S*k`, `tester .* waiting for approval`, `❯ y`)
	if *picturePath != "" {
		if err := os.WriteFile(*picturePath, []byte(s.svg()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// svg draws the emulator's cells. Each character has its own place, so that any font keeps the columns.
func (t *terminal) svg() string {
	const cellWidth, cellHeight, margin = 8.4, 18, 16
	colours := map[any]string{
		nil: "#dcdce0", ansi.Red: "#f07070", ansi.Green: "#78c882", ansi.Yellow: "#e5c860", ansi.Blue: "#6ca6fa", ansi.Magenta: "#c888e6", ansi.Cyan: "#56c4d2",
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var body strings.Builder
	rows := strings.Count(strings.TrimRight(t.emulator.String(), " \n"), "\n") + 1
	for y := range rows {
		for x := 0; x < t.width; {
			style, text, weight := t.emulator.CellAt(x, y).Style, "", ""
			for ; x < t.width && t.emulator.CellAt(x, y).Style.Equal(&style); x++ {
				if content := strings.TrimSpace(t.emulator.CellAt(x, y).Content); content != "" {
					text += fmt.Sprintf(`<tspan x="%.1f">%s</tspan>`, margin+float64(x)*cellWidth, html.EscapeString(content))
				}
			}
			if style.Attrs&uv.AttrBold != 0 {
				weight += ` font-weight="bold"`
			}
			if style.Attrs&uv.AttrFaint != 0 {
				weight += ` opacity=".58"`
			}
			if text != "" {
				fmt.Fprintf(&body, "<text y=\"%d\" fill=%q%s>%s</text>\n", margin+y*cellHeight, colours[style.Fg], weight, text)
			}
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %d" font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="14">`+
		"\n<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"#18181c\"/>\n%s</svg>\n", 2*margin+float64(t.width)*cellWidth, margin+rows*cellHeight, body.String())
}
