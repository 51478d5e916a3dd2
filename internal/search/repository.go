package search

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cadre/internal/fsutil"
)

const (
	maxConfigFile = 1 << 20
	maxIndexFile  = 256 << 20
	maxIncludes   = 100
)

// A repository is the part of git's state that decides which files it ignores.
// It is read directly, since starting git would cost more than most searches do.
type repository struct {
	excludeFiles []string // in rising rank
	attributes   []string
	ignoreCase   bool
	index        string
	hashSize     int
	tracked      func() []string // sorted
}

// openRepository returns nil if dir is not the root of a work tree.
func openRepository(dir string) *repository {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(readLinked(gitDir, maxConfigFile), "gitdir:"); ok {
		gitDir = fsutil.Abs(dir, strings.TrimSpace(target))
	}
	if _, err := os.Lstat(fsutil.Abs(gitDir, "HEAD")); err != nil {
		return nil
	}
	common := fsutil.Abs(gitDir, strings.TrimSpace(readLinked(fsutil.Abs(gitDir, "commondir"), maxConfigFile)))
	userDir := fsutil.Abs(dir, cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config")+"/git")

	c := gitConfig{gitDir: filepath.ToSlash(filepath.Clean(gitDir)), excludesFile: userDir + "/ignore", attributesFile: userDir + "/attributes"}
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		c.read(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		c.read(global)
	} else {
		c.read(userDir + "/config")
		c.read(fsutil.Abs(dir, "~/.gitconfig"))
	}
	c.read(common + "/config")

	hashSize := 20
	if c.sha256 {
		hashSize = 32
	}
	return &repository{
		index:    gitDir + "/index",
		hashSize: hashSize,
		tracked: sync.OnceValue(func() []string {
			return indexNames(gitDir+"/index", hashSize)
		}),
		excludeFiles: []string{fsutil.Abs(dir, c.excludesFile), common + "/info/exclude"},
		attributes:   []string{"/etc/gitattributes", fsutil.Abs(dir, c.attributesFile), common + "/info/attributes"},
		ignoreCase:   c.ignoreCase,
	}
}

// AttributeFiles returns the files outside the work tree at dir that may give its paths attributes.
func AttributeFiles(dir string) []string {
	if repo := openRepository(dir); repo != nil {
		return repo.attributes
	}
	return nil
}

// tracks reports whether the index holds path, or a file below it.
func (r *repository) tracks(path string) bool {
	names := r.tracked()
	if _, found := slices.BinarySearch(names, path); found {
		return true
	}
	i, _ := slices.BinarySearch(names, path+"/")
	return i < len(names) && strings.HasPrefix(names[i], path+"/")
}

// A gitConfig holds the few settings that matter here.
type gitConfig struct {
	gitDir             string
	includes           int
	excludesFile       string
	attributesFile     string
	ignoreCase, sha256 bool
}

func (c *gitConfig) read(path string) {
	var section, subsection string
	for line := range strings.Lines(strings.TrimPrefix(readLinked(path, maxConfigFile), fsutil.BOM)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section, line, _ = strings.Cut(line[1:], "]")
			section, subsection, _ = strings.Cut(section, " ")
		}
		key, value, hasValue := strings.Cut(line, "=")
		value = configValue(value)
		switch name := strings.ToLower(section + "." + strings.TrimSpace(key)); {
		case name == "core.excludesfile":
			c.excludesFile = value
		case name == "core.attributesfile":
			c.attributesFile = value
		case name == "core.ignorecase":
			c.ignoreCase = !hasValue || isTrue(value)
		case name == "extensions.objectformat":
			c.sha256 = value == "sha256"
		case name == "include.path", name == "includeif.path" && c.holds(configValue(subsection), filepath.Dir(path)):
			if c.includes++; c.includes <= maxIncludes {
				c.read(fsutil.Abs(filepath.Dir(path), value))
			}
		}
	}
}

// holds evaluates the "gitdir" conditions of includeIf; any other is false.
func (c *gitConfig) holds(condition, configDir string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if kind != "gitdir" && kind != "gitdir/i" {
		return false
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if strings.HasPrefix(pattern, "~/") || strings.HasPrefix(pattern, "./") {
		pattern = filepath.ToSlash(filepath.Clean(fsutil.Abs(configDir, pattern)))
	} else if !filepath.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	r := rule{anchored: true, segments: parseSegments(strings.TrimPrefix(pattern, "/"), kind == "gitdir/i")}
	return r.matches(strings.FieldsFunc(c.gitDir, func(r rune) bool { return r == '/' }), true)
}

// configValue removes quotes, escapes and a trailing comment.
func configValue(raw string) string {
	var value []byte
	quoted, end := false, 0
	raw = strings.TrimSpace(raw)
	for i := 0; i < len(raw) && (quoted || raw[i] != '#' && raw[i] != ';'); i++ {
		switch {
		case raw[i] == '"':
			quoted = !quoted
			continue
		case raw[i] == '\\' && i+1 < len(raw):
			i++
		}
		if value = append(value, raw[i]); quoted || raw[i] > ' ' {
			end = len(value)
		}
	}
	return string(value[:end])
}

func isTrue(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}

// readLinked reads one of git's own files, which may be a link and need not exist.
func readLinked(path string, limit int64) string {
	path, err := fsutil.Resolve(path)
	if err != nil {
		return ""
	}
	data, _ := fsutil.ReadFile(path, limit)
	return string(data)
}
