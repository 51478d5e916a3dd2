//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A table is a heading and rows.
type table [][]string

func (t table) String() string {
	var text strings.Builder
	for i, row := range t {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	return text.String()
}

// number keeps about three digits.
func number(x float64) string {
	switch whole := int(x + 0.5); {
	case x == 0:
		return "0"
	case x < 0.995:
		return fmt.Sprintf("%.2f", x)
	case x < 99.95:
		return fmt.Sprintf("%.1f", x)
	default:
		return count(whole)
	}
}

func count(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func (s sample) peakMB() float64 { return float64(s.peakKB) / 1024 }

// measureGroup returns the samples, by name, of the workloads that were picked and did not fail.
func (b *bench) measureGroup(g group, size int) map[string]sample {
	samples := map[string]sample{}
	fullName := func(w workload) string { return g.name + "/" + w.name }
	picked := slices.DeleteFunc(slices.Clone(g.workloads), func(w workload) bool { return !b.picked.MatchString(fullName(w)) })
	if len(picked) == 0 {
		return nil
	}
	b.attempt(g.name, func() {
		b.visit(size, func(s *site) {
			if g.prepare != nil {
				g.prepare(s)
			}
			if !b.tiny {
				syscall.Sync() // or cadre's own syncs would wait for these files
			}
			for _, w := range picked {
				if b.attempt(fullName(w), func() { samples[w.name] = s.typical(w.measure) }) {
					cost := samples[w.name]
					fmt.Fprintf(b.progress, "%s at %d: %.0f ms, CPU %.0f ms, %.0f MB\n", fullName(w), size, ms(cost.wall), ms(cost.cpu), cost.peakMB())
				}
			}
		})
	})
	return samples
}

func (b *bench) commandTable() table {
	t := table{{"Command", "Wall, ms", "CPU, ms", "Peak memory, MB"}}
	g := group{name: "commands", workloads: smallCommands()}
	samples := b.measureGroup(g, 1)
	for _, w := range g.workloads {
		if cost, ok := samples[w.name]; ok {
			t = append(t, []string{w.name, number(ms(cost.wall)), number(ms(cost.cpu)), number(cost.peakMB())})
		}
	}
	return t
}

func (b *bench) scaleTable() table {
	t := table{{"Size", "Workload", "Wall, ms", "CPU, ms", "Peak memory, MB", "Growth of the job", "of CPU", "of memory"}}
	for _, g := range groups() {
		few, many := g.size/10, g.size
		if b.tiny {
			few, many = 2, 4
		}
		small, large := b.measureGroup(g, few), b.measureGroup(g, many)
		size := fmt.Sprintf("%s → %s %s", count(few), count(many), g.name)
		for _, w := range g.workloads {
			from, to := small[w.name], large[w.name]
			if from.wall == 0 || to.wall == 0 {
				continue
			}
			both := func(from, to float64) string { return number(from) + " → " + number(to) }
			job := fmt.Sprintf("%dx", many/few)
			if from.sent > 0 && to.sent > 2*from.sent*int64(many/few) {
				job += fmt.Sprintf(", %dx in bytes sent", to.sent/from.sent)
			}
			t = append(t, []string{
				size, w.name, both(ms(from.wall), ms(to.wall)), both(ms(from.cpu), ms(to.cpu)), both(from.peakMB(), to.peakMB()),
				job, fmt.Sprintf("%.1fx", ms(to.cpu)/ms(from.cpu)), fmt.Sprintf("%.1fx", to.peakMB()/from.peakMB()),
			})
			size = ""
		}
	}
	return t
}
