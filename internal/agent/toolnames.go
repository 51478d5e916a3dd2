package agent

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/match"

	"cadre/internal/diag"
	"cadre/internal/document"
)

// toolTable gives, on each line, some of our tools and then the names that stand
// for them in any dialect, in the form of document.Fold. A name may hold a wildcard.
// Names with nothing before them are real tools that have no match here.
const toolTable = `
read: read notebookread readfile readmanyfiles view viewimage codeboltfs.readfile codeboltfs.readmanyfiles
write: write create writefile createfile createdirectory codeboltfs.writefile codeboltfs.createfile
edit: edit multiedit notebookedit editfile editfiles editnotebook replace patch applypatch codeboltfs.editfile
edit: strreplace strreplaceeditor replacestringinfile multireplacestringinfile inserteditintofile
bash: bash shell powershell execute runinterminal runcommands runshellcommand terminalcommand codeboltterminal.*
python: python
applescript: applescript
glob: glob filesearch
grep: grep grepsearch textsearch searchfilecontent codeboltfs.grep
list: list ls listdir listdirectory codeboltfs.listfiles codeboltfs.listdirectory
glob,grep,list: search codebase semanticsearch codeboltfs.search codeboltcodebase.*
outline: outline codeboltcode.analyzecode codeboltfs.listcodedefinitions
task: task agent subagent customagent spawnagent delegate runsubagent
agents: agents sendmessage taskoutput taskstop
webfetch: webfetch fetch fetchwebpage
http_request: httprequest
web_search: websearch googlewebsearch
webfetch,web_search: web
question: question askuserquestion askuser askquestions
todo: todo todos todowrite todoupdate writetodos managetodolist taskcreate taskupdate
skill: skill activateskill
mcp__*: mcp
: bashoutput killshell killbash todoread tasklist taskget exitplanmode enterplanmode slashcommand lsp codesearch
: listmcpresourcestool readmcpresourcetool toolsearch enterworktree exitworktree monitor teamcreate teamdelete
: croncreate crondelete cronlist savememory memory think batch doomloop planenter planexit browser deletefile
: codesemanticsearch comprehensivesearch getfeaturetree getremotecallchain
: changes extensions findtestfiles githubrepo new opensimplebrowser problems runnotebooks runtasks runtests
: searchresults terminallastcommand terminalselection testfailure usages vscode vscodeapi geterrors
`

// toolNames yields each name in the table, with our tools for it, divided by commas.
func toolNames() iter.Seq2[string, string] {
	return func(yield func(theirs, ours string) bool) {
		for line := range strings.Lines(toolTable) {
			ours, all, _ := strings.Cut(line, ":")
			for theirs := range strings.FieldsSeq(all) {
				if !yield(theirs, ours) {
					return
				}
			}
		}
	}
}

// ToolsNamed returns our tools for a name from any dialect, in any case, which may hold
// wildcards. A name may be known and yet stand for none of ours.
func ToolsNamed(name string) (tools []string, known bool) {
	if name == "*" {
		return []string{name}, true
	}
	if strings.ContainsAny(name, `\:[{`) || strings.Contains(name, "/") && !isSetName(name) {
		return nil, false
	}
	if len(name) > len("mcp_") && strings.EqualFold(name[:len("mcp_")], "mcp_") {
		return mcpTools(name[len("mcp_"):]), true
	}
	if name == "" || name[0] == '-' { // -bash is no way to name bash
		return nil, false
	}
	folded := document.Fold(strings.TrimPrefix(strings.TrimPrefix(name, "#"), "codebolt--")) // Copilot's prompts write #name
	if set, member, ok := strings.Cut(folded, "/"); ok {
		return toolsOfSet(name, set, member)
	}
	if ours, ok := exactTools(folded); ok {
		return split(ours), true
	}
	switch {
	case strings.Contains(folded, "."):
		tools = ToolsMatching(func(theirs string) bool { return match.Match(theirs, folded) || match.Match(folded, theirs) })
	case strings.Contains(folded, "*"):
		// Only our own names count here, or re* would give edit by way of replace.
		all := ToolsMatching(func(string) bool { return true })
		tools = slices.DeleteFunc(all, func(tool string) bool { return !match.Match(document.Fold(tool), folded) })
	}
	if strings.HasPrefix(name, "*_") && !strings.Contains(name, ".") || folded == "mcp*" {
		tools = append(tools, "mcp__"+strings.TrimPrefix(name, "mcp"))
	}
	return tools, len(tools) > 0
}

// toolIndex is built on first use, and never changes.
var toolIndex = sync.OnceValue(func() map[string]string { return maps.Collect(toolNames()) })

func exactTools(folded string) (ours string, ok bool) {
	ours, ok = toolIndex()[folded]
	return ours, ok && !strings.Contains(folded, "*")
}

func split(ours string) []string {
	return strings.FieldsFunc(ours, func(r rune) bool { return r == ',' })
}

// ToolsMatching returns our tools for all the names, in the form of document.Fold, that pass a test.
func ToolsMatching(test func(name string) bool) []string {
	var tools []string
	seen := map[string]bool{}
	for theirs, ours := range toolNames() {
		if !test(theirs) {
			continue
		}
		for _, tool := range split(ours) {
			if !seen[tool] {
				seen[tool], tools = true, append(tools, tool)
			}
		}
	}
	return tools
}

// isSetName tells SET/TOOL from what can only be a path.
func isSetName(name string) bool {
	member := name[strings.LastIndexByte(name, '/')+1:]
	return member != "" && !strings.Contains(member, ".") && !strings.Contains(name, "**") && !strings.ContainsAny(name[:1], "./~")
}

// isEditorTool reports whether both parts of SET/TOOL are in the table, as in edit/createFile.
func isEditorTool(name string) bool {
	set, member, _ := strings.Cut(document.Fold(name), "/")
	_, isSet := exactTools(set)
	_, isTool := exactTools(member)
	return isSet && isTool
}

// toolsOfSet reads Copilot's SET/TOOL, in which a set is one of the editor's or an MCP server.
func toolsOfSet(name, set, member string) (tools []string, known bool) {
	if _, builtin := exactTools(set); !builtin {
		if strings.Contains(set, ".") && !strings.Contains(set, "mcp") {
			return nil, true // an editor extension
		}
		slash := strings.LastIndexByte(name, '/')
		return []string{"mcp__" + name[:slash] + "__" + name[slash+1:]}, true
	}
	if member == "*" {
		return ToolsNamed(set)
	}
	ours, _ := exactTools(member)
	return split(ours), true
}

// mcpTools returns our names for what follows mcp_: _SERVER__TOOL or _SERVER, or the
// SERVER_TOOL of Gemini and OpenCode, in which any underscore may be the divider.
func mcpTools(rest string) []string {
	const maxDividers = 8
	var tools []string
	rest, ours := strings.CutPrefix(rest, "_")
	for i, r := range rest {
		if r == '_' && !ours && len(tools) < maxDividers {
			tools = append(tools, "mcp__"+rest[:i]+"_"+rest[i:])
		}
	}
	switch {
	case tools != nil:
		return tools
	case strings.Contains(rest, "__") || strings.Contains(rest, "*"):
		return []string{"mcp__" + rest}
	}
	return []string{"mcp__" + rest + "__*"}
}

// SuggestTool returns our tool whose name, in some dialect, is nearest to a word, or "".
func SuggestTool(word string) string {
	var names []string
	for theirs, ours := range toolNames() {
		if ours != "" {
			names = append(names, theirs)
		}
	}
	near := diag.Suggest(document.Fold(word), names)
	if near == "" {
		return ""
	}
	if ours, _ := exactTools(near); !strings.Contains(ours, ",") {
		return ours
	}
	return near
}

// ClaudeToolName returns Claude Code's name for one of our tools, or "" if it has no such tool.
func ClaudeToolName(tool string) string {
	return map[string]string{
		"read": "Read", "write": "Write", "edit": "Edit", "bash": "Bash", "glob": "Glob", "grep": "Grep",
		"task": "Agent", "webfetch": "WebFetch", "web_search": "WebSearch", "todo": "TodoWrite",
		"question": "AskUserQuestion", "skill": "Skill",
	}[tool]
}
