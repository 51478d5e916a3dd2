package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cadre/internal/agent"
	"cadre/internal/plain"
)

// expanded returns the entry with its variables filled in.
func (s *Server) expanded() (agent.MCPServer, error) { return s.expand(s.hub.Getenv) }

// expand takes ${NAME} and ${NAME:-default}, and other programs' ${env:NAME} and {env:NAME}.
func (s *Server) expand(getenv func(string) string) (entry agent.MCPServer, err error) {
	variable := regexp.MustCompile(`(?:\$?\{env:|\$\{)([^}:]+)(:[^}]*)?\}`)
	fill := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			parts := variable.FindStringSubmatch(reference)
			if slices.Contains([]string{"CADRE_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "workspaceFolder"}, parts[1]) {
				return cmp.Or(s.site.Tree, s.hub.Project)
			}
			value := getenv(parts[1])
			fallback, hasFallback := strings.CutPrefix(parts[2], ":-")
			if value == "" && !hasFallback {
				err = fmt.Errorf("%s has no value; set that variable, or write ${%s:-DEFAULT}", reference, parts[1])
			}
			return cmp.Or(value, fallback)
		})
	}
	entry = s.MCPServer
	entry.Args, entry.Env, entry.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, text := range []*string{&entry.Command, &entry.URL, &entry.OAuth.ID, &entry.OAuth.Secret} {
		*text = fill(*text)
	}
	for i, arg := range entry.Args {
		entry.Args[i] = fill(arg)
	}
	for _, pairs := range []map[string]string{entry.Env, entry.Headers} {
		for name, value := range pairs {
			pairs[name] = fill(value)
		}
	}
	return entry, err
}

// Check finds what it can of the entry's faults, without starting or reaching the server.
func (s *Server) Check() error {
	entry, err := s.expanded()
	if err == nil && entry.URL == "" && filepath.Base(entry.Command) == entry.Command {
		_, err = exec.LookPath(entry.Command)
	}
	return err
}

// Target says in a few words what the server is, leaving out the parts that may hold a key.
func (s *Server) Target() string {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return cmp.Or(s.Command, "a url")
}

// credentials returns the keys that the entry gives its server, however they were written there. The longest come first.
func (s *Server) credentials() []string {
	entry, _ := s.expanded()
	found := plain.Credentials("secret", entry.OAuth.Secret)
	look := func(name, value string) {
		found = append(found, plain.Credentials(name, value)...)
		if u, err := url.Parse(value); err == nil {
			password, _ := u.User.Password()
			found = append(found, plain.Credentials("password", password)...)
			for name, values := range u.Query() {
				found = append(found, plain.Credentials(name, values[0])...)
			}
		}
	}
	look("", entry.URL)
	for _, pairs := range []map[string]string{entry.Env, entry.Headers} {
		for name, value := range pairs {
			look(name, value)
		}
	}
	option := ""
	for _, arg := range entry.Args {
		look(option, arg)
		if i := strings.IndexAny(arg, "=:"); i >= 0 { // as in --key=VALUE, or a header
			look(arg[:i], arg[i+1:])
		}
		if option = ""; strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			option = arg
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// conceal takes the entry's keys out of what its server says.
func (s *Server) conceal(text string) string {
	for _, key := range s.keys() {
		text = strings.ReplaceAll(text, key, "[REDACTED:secret]")
	}
	return text
}

// explain names the server in an error. In its words, the entry's variables stand for their values.
func (s *Server) explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrLogin) {
		other := ""
		if len(s.Headers) > 0 {
			other = ", or check its headers"
		}
		return fmt.Errorf("the MCP server %s %w: run `cadre mcp login %[1]s`%[3]s", s.Name, ErrLogin, other)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	var undo []string
	entry, _ := s.expand(func(name string) string {
		value := s.hub.Getenv(name)
		if len(value) >= 8 { // a shorter one is no secret, and may occur as a word
			undo = append(undo, value, "${"+name+"}")
		}
		return value
	})
	if entry.URL != "" {
		undo = append([]string{entry.URL, s.Target()}, undo...)
	}
	return fmt.Errorf("the MCP server %s failed: %s", s.Name, plain.Line(s.conceal(strings.NewReplacer(undo...).Replace(err.Error())), 1500))
}
