package plugin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"cadre/internal/diag"
	"cadre/internal/document"
	"cadre/internal/fsutil"
)

// A Source is where a plugin comes from.
type Source struct {
	// URL is a git URL, or an absolute path.
	URL string `json:"source"`
	// Ref is a branch, a tag or a commit. Empty is the default branch.
	Ref string `json:"ref,omitempty"`
}

// ParseSource takes a folder, which may be relative to dir, or a git URL.
func ParseSource(text, ref, dir string) (Source, error) {
	if info, err := os.Stat(fsutil.Abs(dir, text)); err == nil && info.IsDir() && text != "" {
		path, err := fsutil.Resolve(fsutil.Abs(dir, text))
		return Source{path, ref}, err
	}
	if !isRemote(text) && !strings.HasPrefix(text, "file://") {
		return Source{}, fmt.Errorf("%q is neither a folder nor a git URL; give a path, or a URL such as https://HOST/OWNER/REPO.git", Source{URL: text})
	}
	return Source{text, ref}, nil
}

// isRemote reports whether text is a URL that git reaches over the network, in which nothing could pass for an option.
func isRemote(text string) bool {
	scheme, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme { // USER@HOST:PATH
		host, path, _ := strings.Cut(text, ":")
		if len(host) < 2 || strings.Contains(host, "/") || path == "" || strings.ContainsAny(path[:1], ":-") {
			return false
		}
		scheme, rest = "ssh", host
	}
	host, _, _ := strings.Cut(rest, "/")
	return slices.Contains([]string{"https", "http", "ssh", "git"}, scheme) && host != "" &&
		!strings.Contains("@"+host, "@-") && !strings.ContainsFunc(text, unicode.IsControl)
}

// String leaves out any credentials.
func (s Source) String() string {
	if u, err := url.Parse(s.URL); err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
		return u.String()
	}
	return s.URL
}

// A Download is the files of one source, from which plugins can be chosen. The caller must close it.
type Download struct {
	// Offers is nil unless the source is a marketplace.
	Offers []Offer

	store        Store
	source       Source
	scratch      string
	dir, commit  string
	marketplace  *document.File
	relativeRoot string
}

// An Offer is one plugin of a marketplace.
type Offer struct {
	Name, Description string
	entry             *document.Node
}

// A Candidate is a plugin that is ready to be shown, and then committed. It lasts until its Download is closed.
type Candidate struct {
	Installed
	Plugin *Plugin
	// Old is the version that it would replace, or nil.
	Old *Installed
	// LeftOut lists the links that lead out of the source or nowhere, and whatever else is no file.
	LeftOut []string
}

func (c *Candidate) clash(old Installed) error {
	return fmt.Errorf("a plugin named %s is already installed, from %s; to replace it, first run `cadre plugin remove %[1]s`, which deletes its data too", old.Name, old.Source)
}

// Fetch gets a source's files, and installs nothing.
func (s Store) Fetch(ctx context.Context, source Source) (_ *Download, err error) {
	staging := filepath.Join(s.dir, "staging")
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return nil, fmt.Errorf("cannot keep plugins: %w; set CADRE_HOME to a folder that you can write to", err)
	}
	sweep(staging, func(e fs.DirEntry) bool { // what a killed process left
		info, err := e.Info()
		return err == nil && time.Since(info.ModTime()) > 24*time.Hour
	})
	d := &Download{store: s, source: source}
	if d.scratch, err = os.MkdirTemp(staging, ""); err != nil {
		return nil, err
	}
	if d.dir, d.commit, err = d.get(ctx, source); err == nil {
		err = d.readMarketplace()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	if isAbbreviation(source.Ref) && strings.HasPrefix(d.commit, source.Ref) {
		d.source.Ref = d.commit // so that no later commit or branch can take the name
	}
	return d, nil
}

// Close deletes what was not committed.
func (d *Download) Close() { _ = os.RemoveAll(d.scratch) }

// get returns a folder with the source's files, and their commit if they have one.
func (d *Download) get(ctx context.Context, source Source) (dir, commit string, err error) {
	has := func(rel string) bool { _, err := os.Stat(filepath.Join(source.URL, rel)); return err == nil }
	switch ref := source.Ref; {
	case strings.ContainsAny(ref, ":*^ ") || strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "+"):
		err = fmt.Errorf("%q is not a branch, a tag or a commit", ref)
	case !filepath.IsAbs(source.URL) || has(".git") || has("HEAD") && has("objects"):
		dir = filepath.Join(d.scratch, rand.Text())
		commit, err = fetchCommit(ctx, source.URL, cmp.Or(ref, "HEAD"), dir)
		if err != nil && ref == "" && filepath.IsAbs(source.URL) {
			err = fmt.Errorf("%w; a repository needs a commit to be installed", err)
		}
	case !has("."):
		err = errors.New("there is no such folder")
	case ref != "":
		err = fmt.Errorf("it is not a git repository, so it has no %s", ref)
	default:
		dir = source.URL
	}
	if err != nil {
		err = fmt.Errorf("cannot fetch %s: %w", source, err)
	}
	return dir, commit, err
}

func (d *Download) readMarketplace() error {
	root, err := os.OpenRoot(d.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat(marketplaceFile); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	d.marketplace = document.Read(filepath.Join(d.dir, marketplaceFile))
	if d.marketplace.Path = marketplaceFile; d.marketplace.Err() != nil {
		return errors.New("cannot read " + marketplaceFile + " as text of up to 1 MiB")
	}
	top := d.marketplace.JSON()
	if metadata := top.Get("metadata"); metadata != nil && metadata.Get("pluginRoot") != nil {
		d.relativeRoot = readLocalPath(metadata.Get("pluginRoot"))
	}
	for _, entry := range cmp.Or(top.Get("plugins"), d.marketplace.At(0, 0)).Children {
		if name := word(entry, "name"); name != "" {
			d.Offers = append(d.Offers, Offer{strings.ReplaceAll(name, " ", "-"), word(entry, "description"), entry})
		}
	}
	if d.Offers == nil {
		top.Fail("the marketplace lists no plugins", `give it "plugins": [{"name": "NAME", "source": "./PATH"}]`)
	}
	return d.marketplace.Err()
}

// word returns the text of a map's key, or "".
func word(n *document.Node, key string) string {
	if value := n.Get(key); value != nil && value.Kind == document.Scalar {
		return value.Word()
	}
	return ""
}

// Prepare copies one plugin out of the download. Its name is needed only to choose among Offers.
func (d *Download) Prepare(ctx context.Context, name string) (*Candidate, error) {
	c := &Candidate{Installed: Installed{Source: d.source, Commit: d.commit, Folder: strings.ToLower(rand.Text()[:12])}}
	from, rel := d.dir, "."
	var listing []byte
	if d.Offers != nil {
		entry, remote, path, err := d.locate(name)
		if err == nil && remote.URL != "" {
			from, c.Commit, err = d.get(ctx, remote)
		}
		if err != nil {
			return nil, err
		}
		rel, listing = path, entry.Raw()
	}
	dir := filepath.Join(d.scratch, c.Folder)
	if err := c.fill(ctx, d.store, from, rel, dir, listing); err != nil {
		return nil, fmt.Errorf("cannot copy the plugin from %s: %w", d.source, err)
	}
	base := strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(d.source.URL), "/"), "/.git")
	c.Plugin = d.store.Read(dir, strings.TrimLeft(strings.ReplaceAll(strings.TrimSuffix(base[strings.LastIndexAny(base, "/:")+1:], ".git"), " ", "-"), ".-"))
	if c.Name = c.Plugin.Name; !isName(c.Name) && c.Plugin.Err() == nil {
		return nil, fmt.Errorf("%q cannot be a plugin's name; give it one in %s", c.Name, manifestFile)
	}
	if old, err := d.store.Find(c.Name); err == nil {
		if c.Old = &old; old.URL != c.URL {
			return nil, c.clash(old)
		}
	}
	return c, nil
}

func (c *Candidate) fill(ctx context.Context, s Store, from, rel, dir string, listing []byte) error {
	store, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	files := newCopier(root, store)
	if err = files.copy(ctx, filepath.ToSlash(rel), dir, ".", nil); err == nil && listing != nil {
		err = cmp.Or(os.MkdirAll(filepath.Join(dir, manifestDir), 0o700), files.write(dir, listingFile, listing, 0o600))
	}
	c.Content, c.Programs, c.LeftOut = fmt.Sprintf("%x", files.content.Sum(nil)), fmt.Sprintf("%x", files.programs.Sum(nil)), files.leftOut
	return err
}

// locate returns a marketplace's entry for a plugin, and its folder in a source, which is empty for the marketplace's own.
func (d *Download) locate(name string) (entry *document.Node, remote Source, rel string, err error) {
	var names []string
	for _, offer := range d.Offers {
		if names = append(names, offer.Name); entry == nil && strings.EqualFold(offer.Name, name) {
			entry = offer.entry
		}
	}
	if entry == nil {
		return nil, remote, "", fmt.Errorf("%s has no plugin named %q; %s", d.source, name, diag.Choose(name, names))
	}
	_, err = d.marketplace.Part(func() {
		readName(entry.Get("name"))
		switch source := entry.Get("source"); {
		case source == nil:
			entry.Fail("this plugin has no source", `add "source": "./PATH"`)
		case source.Kind == document.Map:
			remote, rel = d.readRemote(source)
		default:
			rel = readLocalPath(source)
			if _, err := os.Stat(filepath.Join(d.dir, rel)); err != nil || !strings.HasPrefix(source.Text, ".") {
				rel = filepath.Join(d.relativeRoot, rel)
			}
		}
	})
	return entry, remote, rel, err
}

func (d *Download) readRemote(n *document.Node) (remote Source, rel string) {
	remote = Source{cmp.Or(word(n, "url"), word(n, "repo")), cmp.Or(word(n, "sha"), word(n, "ref"))}
	if short, _ := path.Match("[^.:/]*/*", remote.URL); short && !strings.Contains(remote.URL, ":") {
		remote.URL = "https://github.com/" + remote.URL
	}
	switch kind := word(n, "source"); {
	case !slices.Contains([]string{"github", "url", "git", "git-subdir"}, kind):
		n.Fail(fmt.Sprintf("cadre installs from git and from folders, and this source is %q", kind), "get the plugin's files, and install that folder")
	case !isRemote(remote.URL) && (isRemote(d.source.URL) || !strings.HasPrefix(remote.URL, "file://")):
		n.Fail(fmt.Sprintf("%q is not a git URL that this marketplace may name", remote), "use an https or ssh URL")
	}
	if rel = "."; n.Get("path") != nil {
		rel = readLocalPath(n.Get("path"))
	}
	return remote, rel
}
