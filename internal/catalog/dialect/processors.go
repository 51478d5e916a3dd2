package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"cadre/internal/agent"
	"cadre/internal/diag"
	"cadre/internal/document"
)

func hooks() []string { return []string{"prompt", "pre_tool", "post_tool", "stop"} }

func pipelineKeys() []Key {
	return []Key{
		{Name: "add", Type: Objects, Keys: processorKeys(), Help: "Processors to add. A name that is already there changes its settings."},
		{Name: "remove", Type: List, Help: "The names of processors to remove."},
	}
}

func processorKeys() []Key {
	return []Key{
		{Name: "name", Type: Text, Help: "A built-in processor, or any name for a command."},
		{Name: "threshold", Type: Number, Help: "For loop_detection, the repeats before a warning; for compaction, the share of the window."},
		{Name: "on", Type: Text, Values: hooks(), Help: "When the command runs."},
		{Name: "match", Type: Text, Help: "A regular expression for the tools that the command applies to."},
		{Name: "command", Type: Text, Help: "A shell command. It gets JSON on stdin, and blocks by exiting with 2."},
		{Name: "timeout", Type: Duration, Help: "How long the command may take."},
	}
}

func (r *reader) readPipeline(n *node) {
	if n.Kind != document.Map {
		r.addProcessors(n)
		return
	}
	n.Fields(names(pipelineKeys()), func(key string, value *node) {
		if key == "add" {
			r.addProcessors(value)
			return
		}
		for _, item := range value.Items() {
			if name := item.Get("name"); name != nil {
				item = name
			}
			name, _ := builtinProcessor(item.Word())
			r.RemoveProcessors = append(r.RemoveProcessors, name)
		}
	})
}

func builtinProcessors() []string {
	var all []string
	for _, p := range agent.DefaultProcessors() {
		all = append(all, p.Name)
	}
	return all
}

// builtinProcessor returns our name for a processor, or else the name as it is.
func builtinProcessor(name string) (string, bool) {
	switch folded := strings.TrimSuffix(document.Fold(name), "modifier"); folded {
	case "chatcompression":
		return agent.Compaction, true
	case "atfileprocessor":
		return agent.AtFile, true
	case "environmentcontext":
		return agent.Environment, true
	default:
		all := builtinProcessors()
		if i := slices.IndexFunc(all, func(ours string) bool { return document.Fold(ours) == folded }); i >= 0 {
			return all[i], true
		}
		return name, false
	}
}

func (r *reader) addProcessors(n *node) {
	for _, item := range itemsOrMap(n) {
		p := agent.Processor{Origin: item.Origin()}
		if item.Kind == document.Map {
			readProcessor(item, &p)
		} else {
			p.Name = item.Word()
		}
		r.addProcessor(item, p)
	}
}

func readProcessor(n *node, p *agent.Processor) {
	n.Fields(append(names(processorKeys()), "config", "options"), func(key string, value *node) {
		switch key {
		case "name":
			p.Name = value.Word()
		case "threshold":
			if p.Threshold = value.Number(); p.Threshold == 0 {
				value.Fail("threshold must be above zero", "to switch a processor off, list it under processors.remove")
			}
		case "on":
			p.On = agent.Hook(value.OneOf(hooks()...))
		case "match":
			p.Match = readMatcher(value)
		case "command":
			p.Command = value.Prose()
		case "timeout":
			p.Timeout = value.Duration(time.Second)
		default: // where Codebolt nests the settings
			readProcessor(value, p)
		}
	})
}

func (r *reader) addProcessor(at *node, p agent.Processor) {
	name, builtin := builtinProcessor(p.Name)
	switch p.Name = name; {
	case builtin && (p.Command != "" || p.On != ""):
		at.Fail(name+" is built in, and cannot have a command", "give the command another name")
	case !builtin && p.Command == "":
		at.Fail(fmt.Sprintf("there is no processor named %q, and this one has no command", name), diag.Choose(name, builtinProcessors()))
	case !builtin && p.On == "":
		at.Fail("this processor does not say when it runs", "add on: "+strings.Join(hooks(), ", on: "))
	case name == agent.Compaction && p.Threshold > 1:
		at.Fail("the threshold of compaction is a share of the window", "write a number up to 1, such as 0.8")
	case name == "":
		p.Name = fmt.Sprintf("%s:%s#%d", r.stem, p.On, len(r.AddProcessors)+1)
	case slices.ContainsFunc(r.AddProcessors, func(earlier agent.Processor) bool { return earlier.Name == name }):
		at.Fail("two processors are named "+name, "rename or remove one of them")
	}
	r.AddProcessors = append(r.AddProcessors, p)
}

// readMatcher turns a matcher of any dialect's tool names into one of ours.
func readMatcher(n *node) string {
	text := n.Word()
	if text == "" || text == "*" || text == ".*" {
		return ""
	}
	var tools []string
	rest := ""
	if strings.ContainsAny(text, `.*+?()[]{}^$\`) {
		re, err := regexp.Compile("(?i)" + text)
		if err != nil {
			n.Fail("this is not a regular expression: "+err.Error(), "write names with | between them, such as edit|write")
			return ""
		}
		tools, rest = agent.ToolsMatching(re.MatchString), "|.*(?i:"+text+").*"
	} else {
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '|' || r == ',' || r == ' ' }) {
			ours, known := agent.ToolsNamed(name)
			if !known {
				failRestriction(n, agent.UnknownTool(name))
			}
			tools = append(tools, ours...)
		}
	}
	slices.Sort(tools)
	return "^(?:" + strings.ReplaceAll(strings.Join(slices.Compact(tools), "|"), "*", ".*") + rest + ")$"
}

// readHooks reads Claude Code's hooks: events, each with a list of matchers, each with a list of commands.
func (r *reader) readHooks(n *node) {
	if n.Kind != document.Map {
		n.Key.Warn("these hooks are not in Claude Code's form, and will not run", "use processors.add with on and command")
		return
	}
	for _, event := range n.Children {
		r.readHookEvent(event)
	}
}

func (r *reader) readHookEvent(event *node) {
	on := hookFor(event.Key.Text)
	switch {
	case on != "":
		for _, group := range listOf(event) {
			r.readHookGroup(group, on)
		}
	case diag.Within(document.Fold(event.Key.Text), "pretooluse", 2), r.keys.top.slip(event.Key.Text, 0) != nil, event.Key.Text == "matcher":
		event.Key.Fail(fmt.Sprintf("there is no hook event named %q", event.Key.Text), `write "PreToolUse", or check the indentation`)
	default:
		event.Key.Warn(fmt.Sprintf("cadre has no hook event like %q, so this will not run", event.Key.Text), "use PreToolUse, PostToolUse, UserPromptSubmit or Stop")
	}
}

// quoteWord keeps a shell from reading anything in a word but the variable for the project.
func quoteWord(word string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "${CLAUDE_PROJECT_DIR}", `'"${CLAUDE_PROJECT_DIR}"'`).Replace(word) + "'"
}

func hookFor(event string) agent.Hook {
	switch document.Fold(event) {
	case "pretooluse":
		return agent.OnPreTool
	case "posttooluse":
		return agent.OnPostTool
	case "userpromptsubmit":
		return agent.OnPrompt
	case "stop", "subagentstop":
		return agent.OnStop
	}
	return ""
}

// listOf returns a list's items, or else the node as the only one.
func listOf(n *node) []*node {
	if n.Kind == document.List || n.Kind == document.Null {
		return n.Children
	}
	return []*node{n}
}

func (r *reader) readHookGroup(group *node, on agent.Hook) {
	match := ""
	if matcher := group.Get("matcher"); matcher != nil && (on == agent.OnPreTool || on == agent.OnPostTool) {
		match = readMatcher(matcher)
	}
	commands := []*node{group}
	if inner := group.Get("hooks"); inner != nil {
		commands = listOf(inner)
	}
	for _, hook := range commands {
		p := agent.Processor{On: on, Match: match, Origin: hook.Origin()}
		if command := hook.Get("command"); command != nil {
			p.Command = command.Prose()
		}
		if args := hook.Get("args"); args != nil && p.Command != "" { // then no word is for a shell to read
			p.Command = quoteWord(p.Command)
			for _, arg := range listOf(args) {
				p.Command += " " + quoteWord(arg.Text)
			}
		}
		if timeout := hook.Get("timeout"); timeout != nil && timeout.Kind != document.Null {
			p.Timeout = timeout.Duration(time.Second)
		}
		const fix = `give it "type: command" and a command`
		switch {
		case hook.Get("if") != nil && on != agent.OnPreTool:
			hook.Warn(`cadre does not read "if", so this hook will not run`, "test the call in the command itself")
		case p.Command != "":
			if hook.Get("if") != nil {
				hook.Warn(`cadre does not read "if", so this guard runs on every call that its matcher names`, "test the call in the command itself")
			}
			r.addProcessor(hook, p)
		case on == agent.OnPreTool:
			hook.Fail("this hook guards tool calls, and cadre runs only hooks that are commands", fix)
		default:
			hook.Warn("cadre runs only hooks that are commands, so this one will not run", fix)
		}
	}
}
