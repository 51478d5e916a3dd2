package config

import (
	"errors"
	"path/filepath"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/document"
	"cadre/internal/policy"
)

// readClaudeSettings takes the deny and ask rules from the named files of Claude Code's in dir, since
// whoever wrote them meant them for any agent. What permits is left: it was given to another tool.
// A file that may hold such rules and cannot be parsed is an error.
func (c *Config) readClaudeSettings(dir, below string, names ...string) error {
	for _, name := range names {
		f := document.Read(filepath.Join(dir, ".claude", name))
		if strings.Contains(f.Text, `"hooks"`) {
			c.UnreadHooks = append(c.UnreadHooks, f.Path)
		}
		if !strings.Contains(f.Text, `"deny"`) && !strings.Contains(f.Text, `"ask"`) {
			continue
		}
		permissions := f.JSON().Get("permissions")
		if permissions != nil {
			c.Permissions.Deny = append(c.Permissions.Deny, alsoFrom(below, claudeRules(permissions.Get("deny")))...)
			c.Permissions.Ask = append(c.Permissions.Ask, alsoFrom(below, claudeRules(permissions.Get("ask")))...)
		}
		if err := c.keepFaults(f); err != nil {
			return err
		}
	}
	return nil
}

// claudeRules passes over a rule that cannot be read, as Claude Code does. Only the name of a tool that cadre lacks gets no warning.
func claudeRules(list *document.Node) (all []policy.Rule) {
	if list == nil {
		return nil
	}
	for _, item := range list.Items() {
		text := item.Word()
		rules, err := agent.ParseRestriction(text, item.Origin())
		if fault, ok := errors.AsType[*agent.RuleError](err); ok && (fault.Unknown == "" || fault.Misshapen || agent.SuggestTool(fault.Unknown) != "") {
			item.Warn(fault.Message+", so this rule has no effect", fault.Fix)
		}
		switch text {
		case "Edit": // there it stands for every tool that changes a file
			rules = append(rules, policy.Rule{Tool: "write", Origin: item.Origin()})
		case "NotebookEdit", "NotebookRead":
			rules[0].Pattern = "*.ipynb"
		}
		all = append(all, rules...)
	}
	return all
}
