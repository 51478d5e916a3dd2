package mcp

import (
	"fmt"

	"cadre/internal/policy"
)

// ToolName returns a name, or a stable alias if APIs would refuse it for a tool.
func ToolName(name string) string {
	if name == policy.LegalName(name) && len(name) <= maxNameBytes {
		return name
	}
	return alias(name)
}

func alias(name string) string {
	return fmt.Sprintf("%.*s_%.8s", maxNameBytes-9, policy.LegalName(name), digest(name))
}
