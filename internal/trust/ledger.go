// Package trust keeps what the user has agreed to in one project: the things that its
// files ask for, and the calls that are always allowed. The record lies outside the project.
package trust

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"cadre/internal/document"
	"cadre/internal/fsutil"
	"cadre/internal/policy"
)

// version is the newest format of the record that this program reads.
const version = 1

const fileName = "trust.json"

// A record is the stored form.
type record struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	// Files holds, for each file, the digests of what it was shown to ask for. It is
	// nil until the project is trusted.
	Files  map[string][]string `json:"files"`
	Always []policy.Rule       `json:"always,omitempty"`
	// Declined holds the digests of the requests that the user has seen and not agreed to.
	Declined []string `json:"declined,omitempty"`
}

// A Request is one thing that a file asks for, which has no effect without trust.
type Request struct {
	// File is relative to the project.
	File string `json:"file"`
	// What is the text that the user is shown. Trust is tied to it.
	What string `json:"what"`
	// Trusted says that the user has agreed to this very text.
	Trusted bool `json:"trusted"`
}

func (r Request) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(r.What))) }

// A Ledger answers a project's requests from its record, and remembers them. It is safe for concurrent use.
type Ledger struct {
	path, project string
	grantAll      bool

	mu       sync.Mutex
	record   record
	requests map[Request]bool
}

// Open reads the record in dir, if there is one. With grantAll, every request is granted, but none is recorded.
func Open(dir, project string, grantAll bool) (*Ledger, error) {
	l := &Ledger{path: filepath.Join(dir, fileName), project: project, grantAll: grantAll, requests: map[Request]bool{}}
	return l, l.read()
}

// Revoke forgets all that was agreed to, whether or not the record can be read.
func Revoke(dir string) error {
	if err := os.Remove(filepath.Join(dir, fileName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Grants reports whether the user trusts the project, and all that one of its files asks for.
func (l *Ledger) Grants(path string, asks ...string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	granted := l.record.Files != nil
	for _, what := range asks {
		rel, _ := fsutil.Rel(l.project, path)
		r := Request{File: filepath.ToSlash(rel), What: what}
		r.Trusted = slices.Contains(l.record.Files[r.File], r.digest())
		l.requests[r], granted = true, granted && r.Trusted
	}
	return granted || l.grantAll
}

// Requests returns what has been asked of the ledger so far, in order.
func (l *Ledger) Requests() []Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	requests := []Request{}
	for r := range l.requests {
		requests = append(requests, r)
	}
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.What, b.What)) })
	return requests
}

// WasGiven reports whether the user has trusted the project, as it is or as it was.
func (l *Ledger) WasGiven() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.record.Files != nil
}

// Trust records the user's agreement to some requests, in place of what their files asked for before.
func (l *Ledger) Trust(shown []Request) error {
	return l.change(func(r *record) {
		if r.Files == nil {
			r.Files = map[string][]string{}
		}
		for _, request := range shown {
			delete(r.Files, request.File)
		}
		for _, request := range shown {
			r.Files[request.File] = append(r.Files[request.File], request.digest())
		}
	})
}

// Decline records that the user has seen some requests, and need not be asked about them again.
func (l *Ledger) Decline(shown []Request) error {
	return l.change(func(r *record) {
		r.Declined = nil
		for _, request := range shown {
			r.Declined = append(r.Declined, request.digest())
		}
	})
}

// Undecided reports whether any of the requests is neither trusted nor declined.
func (l *Ledger) Undecided(requests []Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(requests, func(r Request) bool { return !r.Trusted && !slices.Contains(l.record.Declined, r.digest()) })
}

// Covers reports whether the project is trusted, with all of the requests.
func (l *Ledger) Covers(requests []Request) bool {
	return l.WasGiven() && !slices.ContainsFunc(requests, func(r Request) bool { return !r.Trusted })
}

// Always returns the rules that the user's "always" answers approve in advance.
func (l *Ledger) Always() []policy.Rule {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.record.Always)
}

// AllowAlways adds to the rules of Always.
func (l *Ledger) AllowAlways(rules []policy.Rule) error {
	return l.change(func(r *record) {
		for _, rule := range rules {
			if !slices.ContainsFunc(r.Always, func(old policy.Rule) bool { return old.String() == rule.String() }) {
				r.Always = append(r.Always, policy.Rule{Tool: rule.Tool, Pattern: rule.Pattern})
			}
		}
	})
}

// change starts from the record on disk, so that it keeps what other processes have done since Open.
func (l *Ledger) change(edit func(*record)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := fsutil.Update(context.Background(), l.path, func() ([]byte, error) {
		if err := l.read(); err != nil {
			return nil, err
		}
		edit(&l.record)
		l.record.Version, l.record.Project = version, l.project
		return json.MarshalIndent(l.record, "", "  ")
	})
	if err != nil {
		return fmt.Errorf("cannot keep your answer: %w; free some space, or set CADRE_HOME to a folder that you can write to", err)
	}
	return nil
}

func (l *Ledger) read() error {
	l.record = record{}
	data, err := os.ReadFile(l.path)
	if err != nil {
		// A record that cannot be opened trusts nothing, which is safe. Writing one reports the cause.
		return nil
	}
	err = json.Unmarshal(data, &l.record)
	switch {
	case l.record.Version > version:
		return document.TooNew(l.path, l.record.Version, version)
	case err != nil:
		return fmt.Errorf("%s is damaged (%w); `cadre trust --revoke` removes it", l.path, err)
	}
	return nil
}
