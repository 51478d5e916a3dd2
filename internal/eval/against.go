package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"cadre/internal/app"
	"cadre/internal/catalog"
	"cadre/internal/fsutil"
	"cadre/internal/trial"
)

// Rival returns what a subject is to be held against: another agent, the same on another
// model, or the same as a git revision had it. other may say which, as in git:main.
func Rival(ctx context.Context, setup *app.App, subject *app.Subject, other string) (Contender, error) {
	o := subject.Options
	asAgent, onModel := o, o
	kind, name, _ := strings.Cut(other, ":")
	if !slices.Contains([]string{"agent", "model", "git"}, kind) {
		kind, name = "", other
	}
	asAgent.Agent, onModel.Models = name, []string{name}

	type reading func() (*app.Subject, error)
	readings := map[string]reading{}
	agent, err := setup.Subject(asAgent, "")
	if kind == "agent" || kind == "" && !errors.Is(err, catalog.ErrUnknown) {
		readings["agent"] = func() (*app.Subject, error) { return agent, err }
	}
	if commit := trial.Commit(ctx, setup.Paths.Project, name); commit != "" && (kind == "" || kind == "git") {
		readings["git"] = func() (*app.Subject, error) { return atCommit(ctx, setup, o, name, commit) }
	}
	if kind == "model" || kind == "" && setup.NamesModel(name) {
		readings["model"] = func() (*app.Subject, error) { return setup.Subject(onModel, "") }
	}
	switch kinds := slices.Sorted(maps.Keys(readings)); len(kinds) {
	case 0:
		if strings.Contains(name, "/") && kind == "" {
			if rival, err := setup.Subject(onModel, ""); err == nil {
				_, err = rival.Model()
				return Contender{}, fmt.Errorf("--against %s names no git revision here, and no model: %w", other, err)
			}
		}
		return Contender{}, fmt.Errorf("--against %s names no agent, model or git revision here; `cadre agent list` and `cadre models` show the first two", other)
	case 1:
		rival, err := readings[kinds[0]]()
		if kinds[0] == "git" {
			name = subject.Definition.Name + "@" + name
		}
		return Contender{name, rival}, err
	default:
		return Contender{}, fmt.Errorf("--against %s could mean several things; write %s", other, strings.Join(kinds, ":"+name+" or ")+":"+name)
	}
}

// atCommit reads the agents from a commit. The cases still run on the project as it stands.
func atCommit(ctx context.Context, setup *app.App, o app.Options, name, commit string) (*app.Subject, error) {
	tree, err := os.MkdirTemp("", "cadre-revision")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tree)
	if tree, err = fsutil.Resolve(tree); err == nil {
		err = trial.Extract(ctx, setup.Paths.Project, commit, tree)
	}
	var subject *app.Subject
	if err == nil {
		subject, err = setup.Subject(o, tree)
	}
	if err != nil {
		return nil, fmt.Errorf("at %s: %s", name, strings.ReplaceAll(err.Error(), tree+string(os.PathSeparator), ""))
	}
	return subject, nil
}
