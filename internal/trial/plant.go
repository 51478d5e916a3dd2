package trial

import (
	"context"
	"fmt"
	"os"
	"strings"

	"cadre/internal/app"
	"cadre/internal/fsutil"
	"cadre/internal/git"
)

// plant gives the shadow the trial's own files, and takes out the one to hide.
func (t Trial) plant(ctx context.Context, shadow *app.Shadow) error {
	if t.Project != nil {
		if err := shadow.Plant(ctx, t.Project); err != nil {
			return err
		}
		if err := commitAll(ctx, shadow.Dir()); err != nil {
			return err
		}
	}
	rel, hiding := fsutil.Rel(t.Subject.Paths.Project, t.Hide)
	if hiding = hiding && t.Project == nil; hiding {
		if err := hide(ctx, shadow.Dir(), rel); err != nil {
			return err
		}
	}
	if len(t.Files) == 0 && t.Project == nil && !hiding {
		return nil
	}
	return shadow.Plant(ctx, t.Files)
}

// commitAll makes dir a repository with one commit.
func commitAll(ctx context.Context, dir string) error {
	for _, args := range []string{"init --quiet --template= --initial-branch=main", "add --all", "commit --quiet --allow-empty --message=Start"} {
		if _, err := git.Isolated(dir).Run(ctx, strings.Fields(args)...); err != nil {
			return fmt.Errorf("cannot commit the case's project: %w", err)
		}
	}
	return nil
}

// hide removes a file from a shadow, in such a way that git diff does not show it as deleted.
func hide(ctx context.Context, dir, rel string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(".git"); root.Remove(rel) == nil && err == nil {
		_, _ = git.Isolated(dir).Run(ctx, "update-index", "--skip-worktree", "--", rel) // it fails for one that git does not track
	}
	return nil
}
