package app

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"cadre/internal/agent"
	"cadre/internal/catalog/dialect"
	"cadre/internal/fsutil"
	"cadre/internal/plain"
)

//go:embed scaffold
var scaffolds embed.FS

// Create writes the file of a new agent, or with a parent of a new remix, among the
// project's or the user's. It never overwrites. notice says what the agent shadows, or what shadows it.
func (r *Roster) Create(name, parent string, forUser bool) (path, notice string, err error) {
	if !isFileName(name) {
		return "", "", fmt.Errorf("%q cannot be an agent's name: use up to 64 letters, digits, - and _, such as api-reviewer", name)
	}
	if !dialect.IsAgentFile(name+".md") || name == "node_modules" {
		return "", "", fmt.Errorf("a file named %s is never read as an agent; choose another name, such as %[1]s-writer", name)
	}
	dir := filepath.Join(r.app.Paths.Project, ".cadre", "agents")
	if forUser {
		dir = filepath.Join(r.app.Paths.CadreHome, "agents")
	}
	for _, e := range r.Entries() {
		if _, sameFolder := fsutil.Rel(dir, e.Path); sameFolder && strings.EqualFold(e.Name, name) {
			return "", "", fmt.Errorf("%s already defines %s; edit it, or choose another name", e.Path, e.Name)
		}
	}
	scaffold, path := "agent.md", filepath.Join(dir, name+".md")
	if parent != "" {
		e, err := r.Entry(parent)
		if err = cmp.Or(err, e.Err); err != nil {
			return "", "", err
		}
		if forUser && e.Source == agent.Project && strings.EqualFold(e.Name, name) {
			return "", "", fmt.Errorf("the project's %s would shadow a remix of the same name; choose another name", e.Name)
		}
		scaffold, path, parent = "agent.yaml", filepath.Join(dir, name, "agent.yaml"), e.Name
		if !isFileName(parent) {
			parent = strconv.Quote(parent)
		}
	}
	text, _ := scaffolds.ReadFile("scaffold/" + scaffold) // it is embedded
	if err := CreateFile(path, strings.NewReplacer("NAME", name, "PARENT", parent).Replace(string(text))); err != nil {
		return "", "", err
	}
	if other, err := r.Entry(name); err == nil && strings.EqualFold(other.Name, name) {
		notice = fmt.Sprintf("it takes the place of the %s agent %s", other.Source, other.Name)
		if forUser && other.Source == agent.Project {
			notice = "in this project it is shadowed by " + other.Path
		}
	}
	return path, notice, nil
}

func isFileName(name string) bool {
	return name != "" && len(name) <= 64 && name[0] != '-' &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && r != '-' && r != '_' })
}

// CreateFile writes a new file and its folders. It never overwrites, and leaves no part of a file.
func CreateFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; edit it, or choose another name", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// File returns the path of the definition that wins a name, even if it was refused.
func (r *Roster) File(name string) (string, error) {
	e, err := r.Entry(name)
	switch {
	case err != nil:
		return "", err
	case e.Source == agent.Builtin:
		return "", fmt.Errorf("%s is built in, and has no file; to change or disable it, run: cadre agent create --name %[1]s --remix %[1]s", e.Name)
	case r.app.Plugins().Identify(e.Path) != "":
		return "", fmt.Errorf("%s belongs to a plugin, whose files an update replaces; to change or disable it, run: cadre agent create --name %[1]s --remix %[1]s", e.Name)
	case e.Path == "":
		return "", fmt.Errorf("%s comes from --agents, and has no file", e.Name)
	}
	return e.Path, nil
}

// Delete removes the file of the definition that wins a name. It refuses one
// that holds more than that agent, or that a remix needs. The path is the real one, past any linked folder.
func (r *Roster) Delete(name string) (path string, err error) {
	if path, err = r.File(name); err != nil {
		return "", err
	}
	doomed, _ := r.Entry(name)
	if doomed.Source == agent.Plugin {
		return "", fmt.Errorf("%s belongs to a plugin; to turn it off, remix it under the same name with disable: true", doomed.Name)
	}
	sameName, shared, remixes := 0, strings.HasPrefix(filepath.Base(path), "opencode.json"), []string(nil)
	for _, e := range r.Entries() {
		switch {
		case strings.EqualFold(e.Name, doomed.Name):
			sameName++
		case e.Path == path:
			shared = true
		case e.Err == nil && e.Source != agent.Builtin && strings.EqualFold(e.Definition.RemixOf, doomed.Name):
			remixes = append(remixes, e.Name)
		}
	}
	switch {
	case shared:
		return "", fmt.Errorf("%s holds more than %s; remove its entry with: cadre agent edit %[2]s", path, doomed.Name)
	case len(remixes) > 0 && sameName == 1:
		return "", fmt.Errorf("%s is the parent of %s; delete or change that first", doomed.Name, plain.Series(remixes))
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	if err := os.Remove(path); err != nil {
		return "", err
	}
	if dir := filepath.Dir(path); dialect.IsManifest(filepath.Base(path)) && isRealDir(dir) {
		_ = os.Remove(dir) // only if that leaves it empty
	}
	return filepath.Join(folder, filepath.Base(path)), nil
}

func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
