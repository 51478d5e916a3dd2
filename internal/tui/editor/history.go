package editor

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// A History holds what the user has entered, in a file of JSON strings, one a line.
// It is a convenience: if the file cannot be read or written, it lasts only as long as the process.
type History struct {
	Path string

	entries []string // the newest first; nil until they are needed
	back    int      // how far the editor has gone into them
	draft   string   // what it held before that
}

// Entries returns each entry once, the newest first.
func (h *History) Entries() []string {
	const most = 1000
	if h.entries == nil {
		h.entries = []string{}
		data, _ := os.ReadFile(h.Path)
		for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
			var entry string
			if len(h.entries) < most && json.Unmarshal(line, &entry) == nil && !slices.Contains(h.entries, entry) {
				h.entries = append(h.entries, entry)
			}
		}
	}
	return h.entries
}

// Add makes text the newest entry. A large one is not stored.
func (h *History) Add(text string) {
	h.entries = slices.Insert(slices.DeleteFunc(h.Entries(), func(old string) bool { return old == text }), 0, text)
	if h.back = 0; len(text) > maxShownBytes || os.MkdirAll(filepath.Dir(h.Path), 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(h.Path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(text)
		file.Close()
	}
}

// Step puts an older entry in the editor, or with -1 a newer one, and reports whether there was one.
func (h *History) Step(e *Editor, by int) bool {
	if h.back+by < 0 || h.back+by > len(h.Entries()) {
		return false
	}
	if h.back == 0 {
		h.draft = e.Text()
	}
	if h.back += by; h.back == 0 {
		e.Set(h.draft)
	} else {
		e.Set(h.entries[h.back-1])
	}
	return true
}
