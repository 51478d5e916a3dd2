//go:build linux

package main

import (
	"fmt"
	"html"
	"strings"
)

// chart draws a panel of bars for each headline, two to a row. Its colours read on white and on black.
func chart(headlines []headline) string {
	const (
		panelWidth, nameWidth, longestBar = 420, 92, 230
		lineHeight, top                   = 21, 44
		accent, grey                      = "#2f81f7", "#768390"
	)
	lines := 0
	for _, h := range headlines {
		lines = max(lines, 1+len(h.others))
	}
	panelHeight := (lines + 2) * lineHeight
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="%s">`+"\n",
		2*panelWidth, top+(len(headlines)+1)/2*panelHeight-lineHeight/2, grey)
	svg.WriteString(`<text x="8" y="20">Each tool's own overhead, against a scripted model. Shorter is better; each panel has its own linear scale.</text>` + "\n")
	for i, h := range headlines {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", 8+i%2*panelWidth, top+i/2*panelHeight)
		fmt.Fprintf(&svg, `<text y="12" font-size="15" font-weight="bold">%s</text>`+"\n", html.EscapeString(h.title))
		largest := max(h.ours.value, h.others[len(h.others)-1].value)
		for line, s := range append([]score{h.ours}, h.others...) {
			style, y, length := "", (line+1)*lineHeight, max(1, longestBar*s.value/largest)
			if line == 0 {
				style = ` fill="` + accent + `" font-weight="bold"`
			}
			fmt.Fprintf(&svg, `<g%s><text y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="14"/><text x="%.1f" y="%[2]d">%[8]s</text></g>`+"\n",
				style, y+12, html.EscapeString(s.program), nameWidth, y, length, nameWidth+length+6, html.EscapeString(h.show(s)))
		}
		svg.WriteString("</g>\n")
	}
	return svg.String() + "</svg>\n"
}
