package plugin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cadre/internal/git"
)

const fetchTimeout = 5 * time.Minute

// isAbbreviation reports whether a ref may be the start of a commit's id.
func isAbbreviation(ref string) bool {
	return len(ref) >= 7 && len(ref) < 40 && strings.Trim(ref, "0123456789abcdef") == ""
}

// bareRepository returns one of our own. It keeps the user's config, for its credentials and proxies.
func bareRepository(path string) git.Repository {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { // those that a git hook which calls cadre would have
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_ATTR_SOURCE"}, name)
	})
	return git.Repository{
		Dir:    filepath.Dir(path),
		Env:    append(env, "GIT_DIR="+path, "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file"),
		Config: []string{"http.lowSpeedLimit=1", "http.lowSpeedTime=60"},
	}
}

// fetchCommit writes the files of one commit to a new folder, and returns that commit.
func fetchCommit(ctx context.Context, url, ref, dir string) (commit string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("it took more than %s", fetchTimeout))
	defer cancel()
	r := bareRepository(dir + ".git")
	if _, err := r.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	fetch, found := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, "FETCH_HEAD"
	if _, err = r.Run(ctx, append(fetch, "--depth=1", "--", url, ref)...); err != nil && isAbbreviation(ref) { // a server takes only whole ids
		found = ref
		_, err = r.Run(ctx, append(fetch, "--", url, "refs/heads/*:refs/fetched/heads/*", "refs/tags/*:refs/fetched/tags/*")...)
	}
	if err != nil {
		return "", err
	}
	if commit, err = r.Commit(ctx, found); err != nil {
		return "", fmt.Errorf("it has no commit %s: %w", ref, err)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	var room quota
	return commit, r.Extract(ctx, commit, dir, func(size int64) (bool, error) { return true, room.take(size) })
}
