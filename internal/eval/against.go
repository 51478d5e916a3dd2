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
	"cadre/internal/git"
)

// maxRevisionFile is far above any file that defines an agent.
const maxRevisionFile = 1 << 20

// Rival returns what a subject is to be held against: another agent, the same on another
// model, or the same as a git revision had it. other may say which, as in git:main.
func Rival(ctx context.Context, setup *app.App, subject *app.Subject, other string) (Contender, error) {
	asAgent, onModel := subject.Options, subject.Options
	kind, name, _ := strings.Cut(other, ":")
	if !slices.Contains([]string{"agent", "model", "git"}, kind) {
		kind, name = "", other
	}
	asAgent.Agent, onModel.Models = name, []string{name}

	under := func(o app.Options) (Contender, error) {
		rival, err := setup.Subject(o, "")
		return Contender{Label: name, Subject: rival}, err
	}
	readings := map[string]func() (Contender, error){}
	if agent, err := under(asAgent); kind == "agent" || kind == "" && !errors.Is(err, catalog.ErrUnknown) {
		readings["agent"] = func() (Contender, error) { return agent, err }
	}
	if commit, err := git.Isolated(setup.Paths.Project).Commit(ctx, name); err == nil && (kind == "" || kind == "git") {
		readings["git"] = func() (Contender, error) { return atCommit(ctx, setup, subject, name, commit) }
	}
	if kind == "model" || kind == "" && setup.NamesModel(name) {
		readings["model"] = func() (Contender, error) { return under(onModel) }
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
		return readings[kinds[0]]()
	default:
		return Contender{}, fmt.Errorf("--against %s could mean several things; write %s", other, strings.Join(kinds, ":"+name+" or ")+":"+name)
	}
}

// atCommit reads the agents from a commit. The cases still run on the project as it stands.
func atCommit(ctx context.Context, setup *app.App, today *app.Subject, name, commit string) (rival Contender, err error) {
	if rival.revision, err = os.MkdirTemp("", "cadre-"); err != nil {
		return rival, err
	}
	rival.Label = today.Definition.Name + "@" + name
	tree, err := fsutil.Resolve(rival.revision)
	if err == nil {
		err = git.Isolated(setup.Paths.Project).Extract(ctx, commit, tree, func(size int64) (bool, error) { return size <= maxRevisionFile, nil })
	}
	if err == nil {
		rival.Subject, err = setup.Subject(today.Options, tree)
	}
	if err != nil {
		err = fmt.Errorf("at %s: %s", name, strings.ReplaceAll(err.Error(), tree+string(os.PathSeparator), ""))
		return Contender{}, errors.Join(err, os.RemoveAll(rival.revision))
	}
	return rival, nil
}
