package sandbox

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// unattended returns the settings that keep programs from waiting for a person.
func unattended() []string {
	return []string{
		"TERM=dumb", "GPG_TTY=",
		"EDITOR=false", "VISUAL=false",
		// git takes the text as it stands, which is what `rebase --continue` needs.
		"GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
		"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1",
		// Python would otherwise hold back what it printed before a timeout.
		"PYTHONUNBUFFERED=1",
	}
}

func environment(c Command, mark string, hidden []string) []string {
	env := withVariables(os.Environ(), append(unattended(), mark)...)
	if c.Dir != "" {
		env = withVariables(env, "PWD="+c.Dir)
	}
	env = slices.DeleteFunc(withVariables(env, c.Env...), func(entry string) bool { return setsAny(entry, hidden) })
	return withVariables(env, c.Given...)
}

// withVariables puts entries in env, in place of any with the same names.
func withVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return sets(old, name) }), entry)
	}
	return env
}

func setsAny(entry string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return sets(entry, name) })
}

// sets reports whether a NAME=value entry is that of the named variable.
func sets(entry, name string) bool {
	n := len(name)
	return len(entry) > n && entry[n] == '=' &&
		(entry[:n] == name || runtime.GOOS == "windows" && strings.EqualFold(entry[:n], name))
}
