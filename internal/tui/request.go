package tui

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/policy"
	"cadre/internal/tools/question"
	"cadre/internal/view"
	"cadre/internal/view/ink"
)

// await is called by an agent. It puts a dialog to the user, and withdraws it if ctx ends first.
func await[T any](ctx context.Context, s *screen, build func(answer func(T)) *dialog) (answer T) {
	answers := make(chan T, 1)
	var d *dialog
	s.inbox.post(func() {
		d = build(func(answer T) { answers <- answer })
		s.put(d)
	})
	select {
	case answer = <-answers:
	case <-ctx.Done():
		s.inbox.post(func() {
			if s.request == d {
				s.request, s.arming = nil, nil
			}
		})
	}
	return answer
}

// lineage names an agent after its chain of parents.
func lineage(a *engine.Agent) string {
	if a.Parent == nil {
		return ink.Line(a.Definition.Name)
	}
	return fmt.Sprintf("%s › %s (%s)", lineage(a.Parent), ink.Line(a.Definition.Name), ink.Cut(ink.Line(a.Title), 30))
}

func (s *screen) approve(ctx context.Context, call engine.Approval) app.Answer {
	diff := call.Diff()
	return await(ctx, s, func(answer func(app.Answer)) *dialog {
		// Rules that are too long for a choice go in the body, which scrolls.
		rules, longRules := ink.Text(strings.Join(policy.Spell(call.Decision.Grants), ", ")), ""
		if ink.Width(rules) > s.width-len("┃ ❯ a  Always allow ") || strings.Contains(rules, "\n") {
			rules, longRules = "those rules", "Always would add: "+rules
		}
		d := &dialog{
			title: lineage(call.Agent) + " wants to use " + ink.Line(call.Plan.Action.Tool),
			body: func(width int) []string {
				why := ink.Wrap("", ink.Faint.On(ink.Text("Asked because "+call.Decision.Reason+".")), width)
				if longRules != "" {
					why = append(ink.Wrap("", longRules, width), why...)
				}
				return slices.Concat(describe(call, diff, width), []string{""}, why)
			},
			prompt: "Tell the model why not, or just press enter:",
		}
		d.choices = []choice{{key: "y", label: "Yes", pick: func() { answer(app.Answer{Yes: true}) }}}
		if rules != "" {
			d.choices = append(d.choices, choice{
				key: "a", label: "Always allow " + rules, detail: "(in this project)",
				pick: func() { answer(app.Answer{Yes: true, Always: true}) },
			})
		}
		d.choices = append(d.choices, choice{key: "n", label: "No", detail: "(you can say why)", pick: func() {
			d.write = func(words string) { answer(app.Answer{Words: words}) }
		}})
		return d
	})
}

// describe shows exactly what a call would do. Nothing is cut.
func describe(call engine.Approval, diff string, width int) (rows []string) {
	action := call.Plan.Action
	if detour := view.Detour(action); detour != "" {
		rows = append(rows, ink.Wrap("", ink.Red.On(detour), width)...)
	}
	if action.Unconfined {
		rows = append(rows, ink.Wrap("", ink.Red.On("It would run outside the sandbox."), width)...)
	}
	switch {
	case diff != "":
		rows = append(rows, ink.Break("", ink.Underline.On(ink.Text(call.Plan.Summary)), width)...)
		return append(rows, ink.Diff(diff, width)...)
	case action.Kind == policy.Execute:
		// A command gets one colour: a highlighter that took part of it for a comment would mislead.
		for line := range strings.SplitSeq(ink.Text(action.Command), "\n") {
			rows = append(rows, ink.Break(ink.Faint.On("$ "), ink.Cyan.On(line), width)...)
		}
		return rows
	}
	encoded, _ := json.Marshal(call.Plan.Args) // they came from JSON
	if call.Plan.Args == nil {
		return append(rows, ink.Break("  ", ink.Text(call.Plan.Summary), width)...)
	}
	for _, argument := range view.Arguments(encoded) {
		rows = append(rows, ink.Break("  ", ink.Text(argument), width)...)
	}
	return rows
}

func (s *screen) ask(ctx context.Context, name string, questions []question.Question) ([]string, error) {
	answers := make([]string, len(questions))
	for i, q := range questions {
		answers[i] = await(ctx, s, func(answer func(string)) *dialog {
			d := questionDialog(q, answer)
			if d.title = ink.Line(name) + " asks"; len(s.waiting) > 0 {
				d.title = lineage(s.waiting[0]) + " asks"
			}
			if len(questions) > 1 {
				d.title += fmt.Sprintf(" (%d of %d)", i+1, len(questions))
			}
			return d
		})
	}
	return answers, ctx.Err()
}

func questionDialog(q question.Question, answer func(string)) *dialog {
	d := &dialog{body: text(ink.Text(q.Text)), prompt: "Your answer:"}
	if len(q.Options) == 0 {
		d.write = answer
		return d
	}
	for i, option := range q.Options {
		c := choice{key: strconv.Itoa(i + 1), label: ink.Line(option.Label), detail: ink.Line(option.Description)}
		if !q.Multiple {
			c.pick = func() { answer(option.Label) }
		}
		d.choices = append(d.choices, c)
	}
	if q.Multiple {
		d.tally = func(marked []string) { answer(strings.Join(marked, "; ")) }
	}
	d.choices = append(d.choices, choice{key: "o", label: "Another answer", pick: func() { d.write = answer }})
	return d
}
