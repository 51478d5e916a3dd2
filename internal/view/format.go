// Package view words and lays out what every face shows: amounts, times and tables.
package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cadre/internal/config"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/provider"
)

// Unfinished is shown for an agent that is still running, or was killed.
const Unfinished event.Status = "unfinished"

// Spending returns, for example, "3 turns · 12.4k tokens in (9.1k cached), 310 out · $0.0172".
func Spending(t event.Totals) string {
	text := fmt.Sprintf("%s · %s tokens in", plain.Count(t.Turns, "turn"), Tokens(t.Usage.Prompt()))
	if t.Usage.CacheRead > 0 {
		text += fmt.Sprintf(" (%s cached)", Tokens(t.Usage.CacheRead))
	}
	text += fmt.Sprintf(", %s out", Tokens(t.Usage.Output))
	if t.Estimated {
		text += " (estimated)"
	}
	return text + " · " + Cost(t.CostUSD, t.Unpriced)
}

// Cost returns an amount in dollars. unpriced says that it leaves out a model whose price is unknown.
func Cost(usd float64, unpriced bool) string {
	switch {
	case unpriced && usd == 0:
		return "cost unknown"
	case unpriced:
		return fmt.Sprintf("over $%.4f", usd)
	}
	return fmt.Sprintf("$%.4f", usd)
}

// Tokens returns a count in at most five characters or so, such as 12.4k.
func Tokens(n int) string {
	short := func(n float64) string { return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0") }
	switch {
	case n >= 1e6:
		return short(float64(n)/1e6) + "M"
	case n >= 1e3:
		return short(float64(n)/1e3) + "k"
	}
	return strconv.Itoa(n)
}

// Duration rounds a time to what a person cares about.
func Duration(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// Millis is Duration for a number of milliseconds, as events and traces hold times.
func Millis(ms int64) string { return Duration(time.Duration(ms) * time.Millisecond) }

// Moment returns a time by the user's clock, to the minute.
func Moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

// Wrap breaks text into lines at spaces. A word longer than the width has a line to itself.
func Wrap(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && plain.Width(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// ModelFacts gives a model's window and prices in a few words, as far as they are known.
func ModelFacts(m provider.ModelInfo) string {
	var facts []string
	if m.Window > 0 {
		facts = append(facts, Tokens(m.Window))
	}
	if m.Price != nil {
		facts = append(facts, fmt.Sprintf("$%.4g in, $%.4g out", m.Price.Input, m.Price.Output))
	}
	return strings.Join(facts, " · ")
}

// ShortPath returns a path as a person in the working directory would type it.
func ShortPath(p config.Paths, path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if _, inProject := fsutil.Rel(p.Project, path); inProject {
		rel, _ := filepath.Rel(p.Dir, path)
		return cmp.Or(rel, path)
	}
	if rel, inHome := fsutil.Rel(p.Home, path); inHome && p.Home != "" {
		return filepath.Join("~", rel)
	}
	return path
}
