package dialect

import (
	"cadre/internal/agent"
	"cadre/internal/config"
	"cadre/internal/document"
)

// readServers takes a map of MCP servers, or a list of such maps and of names.
func (r *reader) readServers(n *node) {
	for _, item := range itemsOrMap(n) {
		if item.Kind == document.Scalar {
			r.MCPServers = append(r.MCPServers, agent.MCPServer{Name: item.Word()})
			continue
		}
		for _, entry := range item.Entries() {
			r.readServer(entry)
		}
	}
}

// itemsOrMap returns a list's items, or a map as the only one.
func itemsOrMap(n *node) []*node {
	if n.Kind == document.Map {
		return []*node{n}
	}
	return n.Items()
}

// readServer turns what a server's entry says of its tools into rules.
func (r *reader) readServer(n *node) {
	if n.Kind == document.List {
		n.Key.Warn(n.Name()+" is not a server, and has no effect", "give each server a command or a url")
		return
	}
	server, denials, enabled := config.ReadServer(n, func(*node) {})
	if r.Tools.Deny = append(r.Tools.Deny, denials...); enabled {
		r.MCPServers = append(r.MCPServers, server)
	}
}

// readServerSwitches reads CodeArts' mcp_tools, which switches whole servers.
func (r *reader) readServerSwitches(n *node) {
	if n.Kind != document.Map {
		n.Key.Warn("a list under "+n.Name()+" has no effect", "list the agent's tools under tools, as mcp__SERVER__TOOL")
		return
	}
	for _, server := range n.Children {
		if !server.Bool() {
			r.Tools.Deny = append(r.Tools.Deny, config.ServerRules(server, server, "*")...)
		}
	}
}
