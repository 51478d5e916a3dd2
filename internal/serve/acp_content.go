package serve

import (
	"encoding/json"
	"strings"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"cadre/internal/tool"
	"cadre/internal/tools/todo"
)

// kindOf goes by the name, which is all that a stored call has.
func kindOf(name string) acp.ToolKind {
	switch name {
	case "read", "list", "outline":
		return acp.ToolKindRead
	case "write", "edit":
		return acp.ToolKindEdit
	case "glob", "grep":
		return acp.ToolKindSearch
	case "bash", "python", "applescript":
		return acp.ToolKindExecute
	case "webfetch", "http_request", "web_search":
		return acp.ToolKindFetch
	case "todo":
		return acp.ToolKindThink
	}
	return acp.ToolKindOther
}

// fenced keeps text from being read as Markdown.
func fenced(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

func verbatim(text string) []acp.ToolCallContent {
	if text == "" {
		return nil
	}
	return []acp.ToolCallContent{acp.ToolContent(acp.TextBlock(fenced(text)))}
}

// diffs returns the text before and after, for each hunk of a unified diff.
func diffs(path, hunks string) (content []acp.ToolCallContent) {
	for _, hunk := range strings.Split("\n"+hunks, "\n@@")[1:] {
		header, body, _ := strings.Cut(hunk, "\n")
		var before, after strings.Builder
		lines := strings.Split(strings.TrimSuffix(body, "\n"), "\n")
		for i, line := range lines {
			if i+1 == len(lines) || !strings.HasPrefix(lines[i+1], `\`) { // which says that the file ends with no newline
				line += "\n"
			}
			if strings.IndexAny(line, " -") == 0 {
				before.WriteString(line[1:])
			}
			if strings.IndexAny(line, " +") == 0 {
				after.WriteString(line[1:])
			}
		}
		diff := acp.ToolDiffContent(path, after.String(), before.String())
		if strings.HasPrefix(header, " -0,0 ") {
			diff.Diff.OldText = nil
		}
		content = append(content, diff)
	}
	return content
}

// plan has the todo tool read its arguments, which it knows by several names.
func plan(args json.RawMessage) acp.SessionUpdate {
	prepared, _ := todo.New().Prepare(tool.Env{}, args) // the call has succeeded
	understood, _ := json.Marshal(prepared.Args)
	var entries []acp.PlanEntry
	for _, item := range gjson.GetBytes(understood, "todos").Array() {
		if status := item.Get("status").Str; status != "cancelled" {
			entries = append(entries, acp.PlanEntry{Content: item.Get("content").Str, Status: acp.PlanEntryStatus(status), Priority: acp.PlanEntryPriorityMedium})
		}
	}
	return acp.UpdatePlan(entries...)
}
