package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/policy"
	"cadre/internal/trust"
)

// ReadServerFile reads an .mcp.json, whose servers may also stand at its top level, as in a plugin. A missing
// file has none. denials are what the entries say of their tools. An error is a diag.Diagnostic.
func ReadServerFile(path string) (servers []agent.MCPServer, denials []policy.Rule, err error) {
	f := document.Read(path)
	if f.Missing() {
		return nil, nil, nil
	}
	root := f.JSON()
	for _, key := range []string{"mcpServers", "servers"} {
		if inner := root.Get(key); inner != nil {
			root = inner
		}
	}
	servers, denials = readServers(root, func(*document.Node) {})
	return servers, denials, failureOf(f)
}

func readServers(n *document.Node, unknown func(*document.Node)) (servers []agent.MCPServer, denials []policy.Rule) {
	for _, entry := range n.Entries() {
		server, rules, enabled := ReadServer(entry, unknown)
		if denials = append(denials, rules...); !enabled {
			continue
		}
		if (server.Command == "") == (server.URL == "") {
			entry.Key.Fail("the MCP server "+server.Name+" needs a command or a url", "give it just one of them")
		}
		servers = append(servers, server)
	}
	return servers, denials
}

// ReadServer reads one MCP server's entry, in the words of any tool. It passes each value that it has no use for to unknown.
func ReadServer(n *document.Node, unknown func(*document.Node)) (server agent.MCPServer, denials []policy.Rule, enabled bool) {
	server.Name, server.Origin, enabled = n.Key.Word(), n.Key.Origin(), true
	for _, value := range n.Entries() {
		switch key := document.Fold(value.Key.Text); key {
		case "command", "args":
			words := []string{value.Text}
			if value.Kind != document.Scalar {
				words = nil
				for _, item := range value.Children {
					words = append(words, item.Text)
				}
			}
			if key == "args" {
				server.Args = append(server.Args, words...)
			} else if len(words) > 0 {
				server.Command, server.Args = strings.TrimSpace(words[0]), append(words[1:], server.Args...)
			}
		case "env", "environment":
			server.Env = textMap(value)
		case "url", "httpurl":
			server.URL = value.Word()
		case "type", "transport":
			server.SSE = strings.EqualFold(value.Text, "sse")
		case "headers", "httpheaders":
			server.Headers = textMap(value)
		case "oauth":
			server.OAuth = readOAuth(value, unknown)
		case "calltimeout":
			server.CallTimeout = value.Duration(0)
		case "enabled", "disabled":
			enabled = value.Bool() == (key == "enabled")
		case "tools", "enabledtools", "includetools":
			if only := value.Words(); !slices.Contains(only, "*") {
				others := ServerRules(n, value, "*")
				others[0].Except = ServerRules(n, value, only...)
				denials = append(denials, others...)
			}
		case "disabledtools", "excludetools":
			denials = append(denials, ServerRules(n, value, value.Words()...)...)
		default:
			unknown(value)
		}
	}
	if !enabled {
		denials = append(denials, ServerRules(n, n, "*")...)
	}
	return server, denials, enabled
}

func readOAuth(n *document.Node, unknown func(*document.Node)) (client agent.OAuthClient) {
	for _, value := range n.Children {
		switch document.Fold(value.Key.Text) {
		case "clientid":
			client.ID = value.Word()
		case "clientsecret":
			client.Secret = value.Word()
		case "callbackport":
			client.CallbackPort = value.Int(1)
		default:
			unknown(value)
		}
	}
	return client
}

// ServerRules returns a rule for each of some tools of the server whose entry is given, written at a node.
func ServerRules(server, at *document.Node, tools ...string) []policy.Rule {
	var rules []policy.Rule
	for _, tool := range tools {
		rules = append(rules, policy.Rule{Tool: policy.MCPName(server.Key.Word(), tool), Origin: at.Key.Origin()})
	}
	return rules
}

func textMap(n *document.Node) map[string]string {
	texts := map[string]string{}
	for _, value := range n.Entries() {
		texts[value.Key.Text] = value.Prose()
	}
	return texts
}

func failUnknown(value *document.Node) {
	value.Key.Fail(fmt.Sprintf("unknown key %q", value.Key.Text),
		"a server has command, args and env, or url, headers and oauth; and tools, disabled_tools, call_timeout and enabled")
}

// readServerFile reads the .mcp.json in one of the project's folders. Other programs share
// that file, so a fault in it costs only its servers.
func (c *Config) readServerFile(project, below string, trusts Trust) {
	path := filepath.Join(project, below, ".mcp.json")
	servers, denials, err := ReadServerFile(path)
	if d, broken := errors.AsType[diag.Diagnostic](err); broken {
		d.Severity, d.Message = diag.Warning, d.Message+"; none of its servers is used"
		c.Warnings = append(c.Warnings, d)
		return
	}
	c.Permissions.Deny = append(c.Permissions.Deny, denials...)
	asks := pinServers(servers, project, below)
	trusted := len(asks) == 0 || trusts(path, asks...)
	if !trusted {
		c.Withheld = append(c.Withheld, path)
	}
	c.addServers(servers, trusted)
}

// pinServers returns what a project's servers ask for.
func pinServers(servers []agent.MCPServer, project, below string) (asks []string) {
	for i := range servers {
		trust.PinServer(&servers[i], filepath.Join(project, below), project)
		asks = append(asks, trust.ServerAsks(servers[i], project)...)
	}
	return asks
}

// addServers lays servers over those of the same names. One that is not trusted replaces none.
func (c *Config) addServers(servers []agent.MCPServer, trusted bool) {
	for _, server := range servers {
		if server.Untrusted = !trusted; trusted {
			c.Servers = slices.DeleteFunc(c.Servers, func(old agent.MCPServer) bool { return strings.EqualFold(old.Name, server.Name) })
		}
		c.Servers = append(c.Servers, server)
	}
}
