package trial

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"cadre/internal/agent"
	"cadre/internal/app"
	"cadre/internal/event"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
	"cadre/internal/sandbox"
	"cadre/internal/trace"
)

const processorsKey, commandKey = "processors", "command"

// describe resolves an agent to what can change its behaviour. It leaves out where each
// part was written, and the user's own instructions and notes, which differ from person to person.
func describe(l *logged, scrub, portable func(string) string) *trace.Agent {
	a, def := l.agent, *l.agent.Definition
	def.Processors = l.stages
	card := cardOf(&def, scrub, portable)
	told := func(key, text string) {
		if text != "" {
			card.Told[key] = trace.Text(trace.Relative(scrub(text)))
		}
	}
	told("access", when(a.Authority.ReadOnly(), "readonly"))
	told("skills", a.Memory.Section("skills"))
	for _, e := range l.events {
		if prompt, ok := e.(*event.Prompt); ok && prompt.Typed != "" {
			told(commandKey, when(prompt.To != "", "For "+prompt.To+":\n")+prompt.Text)
		}
	}
	card.Aliases = l.aliases
	for _, spec := range l.tools {
		if a.Offered(spec.Name) {
			card.Tools = append(card.Tools, spec.Name)
		} else {
			card.Withheld = append(card.Withheld, spec.Name)
		}
	}
	if a.Parent == nil { // its model is among the terms, and nobody chooses it by its description
		delete(card.Told, "model")
		delete(card.Told, "description")
	}
	rules, inProject := a.Memory.Section(agent.ProjectRules), "<instructions path="+strings.TrimSuffix(strconv.Quote(a.Project), `"`)
	if i := strings.Index(rules, inProject); i >= 0 {
		told(agent.ProjectRules, rules[i:])
	}
	return card
}

// Digest is the same for two definitions that would behave alike, wherever their files are.
func Digest(s *app.Subject) string {
	portable := Portable(s.Paths)
	encoded, _ := json.Marshal(cardOf(s.Definition, portable, portable)) // plain data
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

func cardOf(def *agent.Definition, scrub, portable func(string) string) *trace.Agent {
	card := &trace.Agent{Name: def.Name, Source: def.Source, Prompt: trace.Text(scrub(def.Prompt)), Tools: []string{}, Told: map[string]trace.Text{}, Bounds: map[string]trace.Text{}}
	setter := func(fields map[string]trace.Text) func(string, ...string) {
		return func(key string, lines ...string) {
			if text := strings.Join(lines, "\n"); text != "" {
				fields[key] = trace.Text(trace.Relative(scrub(text)))
			}
		}
	}
	told, bound := setter(card.Told), setter(card.Bounds)
	told("model", def.Models...)
	told("description", def.Description)
	told("sampling", settings(def.Sampling)...)
	told("output_schema", string(def.OutputSchema))
	told("skills", def.Skills...)
	told("memory", when(def.Memory, "true"))
	var servers, processors []string
	for _, server := range def.MCPServers {
		servers = append(servers, server.Name)
	}
	told("mcp_servers", servers...)

	p := def.Profile
	told("network", when(p.NoNetwork, "false")) // the kernel holds commands to it, which a playback cannot show
	bound("trust", string(p.Trust))
	bound("tools.allow", policy.Spell(p.Tools.Allow)...)
	bound("tools.ask", policy.Spell(p.Tools.Ask)...)
	bound("tools.deny", policy.Spell(p.Tools.Deny)...)
	bound("spawn", when(p.Spawn.Restricted, "["+strings.Join(p.Spawn.Names, ", ")+"]"))
	bound("isolation", when(def.Isolation == agent.Worktree, string(agent.Worktree)))
	limits := def.Limits
	limits.MaxTime = 0
	bound("limits", strings.TrimSpace(strings.Join(append(settings(limits), when(def.Limits.MaxTime > 0, "max_time: "+def.Limits.MaxTime.String())), "\n")))
	for _, p := range def.Processors {
		if p.Command != "" {
			processors = append(processors, fmt.Sprintf("%s: %s %s", p.On, commandOf(p, portable), fingerprint(p, portable)))
		} else {
			processors = append(processors, p.Name+when(p.Threshold != 0, fmt.Sprintf(": %g", p.Threshold)))
		}
	}
	bound(processorsKey, processors...)
	return card
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// settings returns "name: value" for each field of a struct that its JSON has.
func settings(fields any) (lines []string) {
	encoded, _ := json.Marshal(fields) // plain data
	for name, value := range gjson.ParseBytes(encoded).ForEach {
		lines = append(lines, name.Str+": "+value.String())
	}
	return lines
}

// commandOf returns a hook's command. One that has a folder in it loses its quotes, which depend on that folder's name.
func commandOf(p agent.Processor, portable func(string) string) string {
	if command := portable(p.Command); command != p.Command {
		return strings.NewReplacer(`'`, "", `"`, "").Replace(command)
	}
	return p.Command
}

// fingerprint changes with a hook's command, or with a script that it runs.
func fingerprint(p agent.Processor, portable func(string) string) string {
	text := fmt.Sprintf("%q %q %q %q", p.On, p.Match, commandOf(p, portable), p.Dir)
	for _, script := range p.Scripts {
		text += script.Digest
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("#%x", sum[:6])
}

func termsOf(s *app.Subject, scrub *scrubber) trace.Terms {
	spell := func(rules []policy.Rule) (texts []string) {
		for _, text := range policy.Spell(rules) {
			texts = append(texts, scrub.string(text))
		}
		return texts
	}
	o := s.Options
	terms := trace.Terms{Mode: o.Mode, Allow: spell(o.Allow), Deny: spell(o.Deny), Limits: o.Limits, Sandbox: sandbox.CanConfine()}
	terms.Model, terms.ModelFrom = modelChoice(s)
	terms.Model = scrub.string(terms.Model)
	if rel, _ := fsutil.Rel(s.Paths.Project, s.Paths.Dir); rel != "." {
		terms.Dir = filepath.ToSlash(rel)
	}
	return terms
}

// modelChoice returns the names of the subject's models as they were written, and who wrote them.
func modelChoice(s *app.Subject) (string, trace.Chooser) {
	switch {
	case len(s.Options.Models) > 0:
		return strings.Join(s.Options.Models, ","), trace.ByFlag
	case len(s.Definition.Models) > 0:
		return strings.Join(s.Definition.Models, ","), trace.ByAgent
	case len(s.DefaultModels()) > 0:
		return strings.Join(s.DefaultModels(), ","), trace.BySetting
	}
	return "", ""
}
