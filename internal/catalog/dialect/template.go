package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/policy"
)

// A Template is what the file of a skill or a slash command says.
type Template struct {
	// Label is the name that it gives itself.
	Label, Description, Hint string
	// Names are those of its arguments, in order.
	Names []string
	// Allow holds the rules of allowed-tools as they are written, since they may hold placeholders.
	Allow []string
	Deny  []policy.Rule
	// Agent is who does the work, if not the conversation's own. Fork asks for a child, whoever that is.
	Agent  string
	Fork   bool
	Models []string
	// NotForModels and NotForPeople say who may not call for it.
	NotForModels, NotForPeople bool
	// Bare says that the file has no front matter.
	Bare bool
	Text string
}

// templateKeys is the vocabulary of a template's front matter, folded.
type templateKeys struct{}

func (templateKeys) IsKey(word string) bool {
	return slices.Contains(strings.Fields("name description whentouse argumenthint arguments allowedtools disallowedtools agent context subtask model "+
		"disablemodelinvocation userinvocable hooks license compatibility metadata version"), document.Fold(word))
}

func (templateKeys) IsProse(key string) bool {
	return slices.Contains([]string{"description", "whentouse", "argumenthint"}, document.Fold(key))
}

// ReadTemplate records its faults on the file.
func ReadTemplate(file *document.File, isSkill, countsFromOne bool) (t Template) {
	if file.Err() != nil {
		return t
	}
	settings, body := file.FrontMatter(templateKeys{})
	// Claude Code's own examples of a hint, such as [file] [line], are not YAML.
	file.Diagnostics = slices.DeleteFunc(file.Diagnostics, func(d diag.Diagnostic) bool {
		return d.Severity == diag.Warning && strings.HasPrefix(d.Source, "argument-hint:")
	})
	t.Text, t.Bare = body.Text, settings == nil
	for _, value := range cmp.Or(settings, file.At(0, 0)).Entries() {
		if value.Kind != document.Null {
			t.readKey(value)
		}
	}
	if t.Text == "" {
		file.At(0, 0).Fail("the file has no instructions", "write them below the front matter, or remove the file")
	}
	for line := range strings.Lines(t.Text) {
		if key, _, _ := document.CutKey(line); t.Bare && slices.Contains([]string{"disablemodelinvocation", "disallowedtools"}, document.Fold(key)) {
			body.Fail("the file sets "+key+" outside its front matter", "start the file with its settings, between two --- lines")
		}
	}
	if t.Description == "" {
		first, _, _ := strings.Cut(t.Text, "\n")
		if t.Description = strings.TrimLeft(first, "# "); isSkill {
			file.At(1, 0).Warn("the skill has no description", "add one that says when to use it: models choose by that")
		}
	}
	if !countsFromOne && t.Hint != "" && strings.Contains(t.Text, "$1") && !strings.Contains(t.Text, "$0") {
		body.Warn("$1 is the second argument, and nothing here takes the first", "count from $0")
	}
	return t
}

func (t *Template) readKey(n *node) {
	switch key := document.Fold(n.Key.Text); key {
	case "name":
		t.Label = n.Word()
	case "description":
		t.Description = strings.TrimSpace(n.Prose() + " " + t.Description)
	case "whentouse":
		t.Description = strings.TrimSpace(t.Description + " " + n.Prose())
	case "argumenthint":
		if t.Hint = n.Text; n.Kind == document.List {
			var items []string
			for _, item := range n.Children {
				items = append(items, item.Text)
			}
			t.Hint = "[" + strings.Join(items, ", ") + "]"
		}
	case "arguments":
		for _, item := range itemsOrMap(n) {
			t.Names = append(t.Names, strings.Fields(cmp.Or(item.Get("name"), item).Text)...)
		}
	case "allowedtools":
		for _, text := range ruleTexts(n) {
			if _, err := agent.ParseRule(text, ""); err != nil {
				n.Warn(agent.Explain(err))
			} else {
				t.Allow = append(t.Allow, text)
			}
		}
	case "disallowedtools":
		for _, text := range ruleTexts(n) {
			rules, err := agent.ParseRestriction(text, n.Origin())
			if t.Deny = append(t.Deny, rules...); err != nil {
				failRestriction(n, err)
			}
		}
	case "agent":
		t.Agent = n.Word()
	case "context":
		t.Fork = document.Fold(n.Text) == "fork"
	case "subtask":
		t.Fork = n.Bool()
	case "model":
		t.Models = slices.DeleteFunc(n.Words(), func(model string) bool { return strings.EqualFold(model, "inherit") })
	case "disablemodelinvocation":
		t.NotForModels = n.Bool()
	case "userinvocable":
		t.NotForPeople = !n.Bool()
	case "hooks":
		if n.Get("PreToolUse") != nil {
			n.Key.Fail("these hooks guard tool calls, and cadre runs no hooks of a skill or command", "move them to an agent, and name that under agent")
		} else {
			n.Key.Warn("cadre runs no hooks of a skill or command", "move them to an agent, and name that under agent")
		}
	default:
		for _, meant := range []string{"disable-model-invocation", "disallowed-tools"} {
			if diag.Within(key, document.Fold(meant), 2) {
				n.Key.Fail(fmt.Sprintf("unknown key %q, which may have been meant to restrict", n.Key.Text), fmt.Sprintf("did you mean %q?", meant))
			}
		}
	}
}

// ruleTexts reads a list of rules, which spaces may divide too.
func ruleTexts(n *node) (texts []string) {
	for _, word := range n.Words() {
		depth := 0
		texts = append(texts, strings.FieldsFunc(word, func(r rune) bool {
			depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
			return r == ' ' && depth <= 0
		})...)
	}
	return texts
}

// ReadPlugin returns what a plugin's hooks and MCP servers add to the root agent, and to any other.
func ReadPlugin(name string, hooks, servers []*node) (root, child agent.Spec) {
	if len(hooks)+len(servers) == 0 {
		return root, child
	}
	r := NewKeys().reader(Input{File: document.New(name, "")}, name)
	child.Name = name
	var forRoot []agent.Processor
	for _, events := range hooks {
		for _, event := range events.Entries() {
			before := len(r.AddProcessors)
			r.readHookEvent(event)
			added, key := r.AddProcessors[before:], document.Fold(event.Key.Text)
			if key != "subagentstop" {
				forRoot = append(forRoot, added...)
			}
			if key != "stop" && key != "userpromptsubmit" {
				child.AddProcessors = append(child.AddProcessors, added...)
			}
		}
	}
	for _, n := range servers {
		for _, entry := range n.Entries() {
			scoped := *entry // Claude Code's name for it, which the plugin's hooks and rules use
			scoped.Key = new(*entry.Key)
			scoped.Key.Text = "plugin_" + name + "_" + entry.Key.Word()
			r.readServer(&scoped)
		}
	}
	return agent.Spec{Name: name, AddProcessors: forRoot, MCPServers: r.MCPServers, Tools: r.Tools}, child
}
