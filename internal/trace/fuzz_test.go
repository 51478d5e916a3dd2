package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"cadre/internal/diag"
)

// A trace that is accepted can be reported on, and does not differ from itself.
func FuzzRead(f *testing.F) {
	sample, err := os.ReadFile(frozen)
	var compact bytes.Buffer
	if err = cmp.Or(err, json.Compact(&compact, sample)); err != nil {
		f.Fatal(err)
	}
	f.Add(compact.Bytes())
	path := filepath.Join(f.TempDir(), "trace.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		read, err := Read(path)
		if _, placed := errors.AsType[diag.Diagnostic](err); placed {
			return
		}
		if changes := Changes(read, read); len(changes) > 0 {
			t.Fatalf("it differs from itself: %+v", changes)
		}
		NewReport(read, read, nil, false)
	})
}
