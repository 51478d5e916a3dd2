package processor

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

// redactSecrets keeps keys in files and command output from the model and the
// transcript. What the user typed is left as it is.
func redactSecrets(secrets func() *redactor) engine.Processor {
	inAttachments := func(_ context.Context, _ *engine.Agent, prompt *event.Prompt) error {
		for i := range prompt.Attachments {
			prompt.Attachments[i].Text = secrets().redact(prompt.Attachments[i].Text)
		}
		return nil
	}
	return engine.Processor{
		Prompt: inAttachments, Message: inAttachments,
		PostTool: func(_ context.Context, _ *engine.Agent, _ string, plan tool.Plan, output *tool.Output) {
			output.Text, output.Diff = secrets().redact(output.Text), secrets().redact(output.Diff)
			if plan.Action.Kind == policy.Execute || plan.Action.Tool == "job" {
				output.Text = secrets().redactSettings(output.Text)
			}
		},
	}
}

// A redactor knows secrets by their value, or by their form.
type redactor struct {
	values []string
	forms  []secretForm
	// setting matches a NAME=value that ends a line, as in an .env file.
	setting func() *regexp.Regexp
}

// A secretForm's pattern is compiled, and run, only for text that holds its hint.
type secretForm struct {
	hint    string
	pattern func() *regexp.Regexp
	replace func(match string) string
}

// minSecretLength spares stand-in keys such as "ollama", which also occur as words.
const minSecretLength = 12

func newRedactor(environ, keyVariables []string) *redactor {
	r := &redactor{forms: []secretForm{
		token("sk-", `sk-(?:ant-|proj-|or-|svcacct-|admin-)[\w-]{20,}|sk-[A-Za-z0-9]{32,}`, "api-key"),
		token("k_live_", `[sr]k_live_\w{20,}`, "api-key"),
		token("AIza", `AIza[\w-]{35}`, "api-key"),
		token("AKIA", `AKIA[0-9A-Z]{16}\b`, "aws-key"),
		token("ASIA", `ASIA[0-9A-Z]{16}\b`, "aws-key"),
		token("github_pat_", `github_pat_\w{22,}`, "github-token"),
		token("glpat-", `glpat-[\w-]{20,}`, "gitlab-token"),
		token("xox", `xox[abeprs]-[\w-]{20,}`, "slack-token"),
		token("npm_", `npm_[A-Za-z0-9]{36}\b`, "npm-token"),
		token("hf_", `hf_[A-Za-z]{34}\b`, "api-key"),
		privateKey(),
		npmSetting("_authToken"), npmSetting("_auth"), npmSetting("_password"),
	}}
	r.setting = lazyPattern(`^(?:\S*[:-]\d+[:-]|\S+:|\s*\d+\t|[+-])?(?:export )?[A-Z][A-Z0-9_]*=["']?([^\s"'$(){}<>\[\]]+)["']?\s*$`)
	for _, kind := range "pousr" {
		prefix := "gh" + string(kind) + "_"
		r.forms = append(r.forms, token(prefix, prefix+`[A-Za-z0-9]{36,}`, "github-token"))
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); len(value) >= minSecretLength && (slices.Contains(keyVariables, name) || holdsSecret(name, value)) {
			r.values = append(r.values, value)
		}
	}
	// One secret may hold another.
	slices.SortFunc(r.values, func(a, b string) int { return len(b) - len(a) })
	return r
}

func holdsSecret(name, value string) bool {
	name = strings.ToUpper(name)
	isPath := value[0] == '/' || value[0] == '~'
	return !isPath && slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY"},
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func token(hint, pattern, kind string) secretForm {
	return secretForm{hint, lazyPattern(`\b(?:` + pattern + `)`), func(string) string { return "[REDACTED:" + kind + "]" }}
}

// npmSetting finds a credential in an .npmrc, which is otherwise an ordinary file of a project.
func npmSetting(name string) secretForm {
	return secretForm{name + "=", lazyPattern(`(?m)(?:^|[\t:])` + name + `="?[\w+/=.-]{12,}"?\r?$`), func(line string) string {
		before, _, _ := strings.Cut(line, "=")
		return before + "=[REDACTED:npm-token]"
	}}
}

// privateKey replaces only the runs of base64 after the opening line, so that
// lines keep their numbers, and code that merely mentions that line is untouched.
func privateKey() secretForm {
	body := lazyPattern(`[A-Za-z0-9+/]{40,}=*|[A-Za-z0-9+/]{8,}=+`)
	return secretForm{
		"PRIVATE KEY", lazyPattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END|$)`),
		func(block string) string { return body().ReplaceAllLiteralString(block, "[REDACTED:private-key]") },
	}
}

// redactSettings goes by a setting's name. That also catches a fixture in a script, so it
// is only for what commands print: the file tools still show such a file as it is.
func (r *redactor) redactSettings(text string) string {
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		if value = strings.TrimLeft(value, `"'`); value == "" || !holdsSecret(name, value) {
			continue
		}
		if m := r.setting().FindStringSubmatchIndex(line); m != nil && m[3]-m[2] >= minSecretLength {
			lines[i] = line[:m[2]] + "[REDACTED:secret]" + line[m[3]:]
		}
	}
	return strings.Join(lines, "")
}

func (r *redactor) redact(text string) string {
	for _, value := range r.values {
		text = strings.ReplaceAll(text, value, "[REDACTED:secret]")
	}
	for _, form := range r.forms {
		if strings.Contains(text, form.hint) {
			text = form.pattern().ReplaceAllStringFunc(text, form.replace)
		}
	}
	return text
}
