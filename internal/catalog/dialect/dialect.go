// Package dialect reads the agent files of cadre and of other tools into agent.Spec.
//
// A file's content decides its shape, and every key works in every dialect. The
// dialect, which comes from the folder, decides names and defaults, and the few
// words that mean different things to different tools.
package dialect

import (
	"cmp"

	"cadre/internal/agent"
)

// A Dialect is one tool's convention for agent files.
type Dialect struct {
	Name string
	// Project and User are its folders and files, relative to a project's folder and to the home folder.
	Project, User []string

	mode agent.Mode // the default, if not subagent
	// nameIsLabel says that the file's name is the agent's, whatever the name key says.
	nameIsLabel bool
	// needsSettings says that its tool passes over Markdown with no front matter.
	needsSettings bool
	// listsTools says that its tools key is always an allow list.
	listsTools bool
}

// The dialects that others refer to by name.
const (
	Cadre    = "cadre"
	Claude   = "claude"
	OpenCode = "opencode"
	copilot  = "copilot"
	coalCode = "coalcode"
)

// All returns the dialects in order of precedence. Cadre's user folder is in its own home.
func All() []Dialect {
	same := func(folder string) []string { return []string{folder} }
	return []Dialect{
		{Name: Cadre, Project: same(".cadre/agents")},
		{Name: "codearts", Project: same(".codeartsdoer/agents"), User: same(".codeartsdoer/agents"), nameIsLabel: true, needsSettings: true},
		{Name: Claude, Project: same(".claude/agents"), User: same(".claude/agents"), needsSettings: true, listsTools: true},
		{Name: "codebolt", Project: same(".codebolt/agents"), User: same(".codebolt/agents"), needsSettings: true},
		{Name: coalCode, Project: same(".coals/agents"), User: same(".coalcode/agents/roles"), nameIsLabel: true},
		{
			Name:    OpenCode,
			Project: []string{".opencode/agent", ".opencode/agents", ".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"},
			User:    []string{".config/opencode/agent", ".config/opencode/agents", ".config/opencode/opencode.jsonc", ".config/opencode/opencode.json"},
			mode:    agent.All,
		},
		{Name: copilot, Project: same(".github/agents"), User: same(".copilot/agents"), mode: agent.All, nameIsLabel: true, listsTools: true},
		{Name: "gemini", Project: same(".gemini/agents"), User: same(".gemini/agents"), needsSettings: true, listsTools: true},
		{Name: "codex", Project: same(".codex/agents"), User: same(".codex/agents"), needsSettings: true},
		{Name: "cursor", Project: same(".cursor/agents"), User: same(".cursor/agents")},
	}
}

// defaults returns what an agent with no parent starts from.
func (r *reader) defaults() *agent.Definition {
	d := *r.keys.usual
	switch {
	case r.isRole():
		roleDefaults(&d)
	case r.in.Dialect.Name == "gemini":
		d.Profile.Spawn.Restricted = true
	case r.in.Dialect.mode == "":
		return r.keys.usual
	}
	d.Mode = cmp.Or(r.in.Dialect.mode, d.Mode)
	return new(d)
}
