package git

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExtractFollowsNoAttributes(t *testing.T) {
	repository := Isolated(t.TempDir())
	files := map[string]string{".gitattributes": "* export-ignore eol=crlf\n", "a b/c.txt": "one\ntwo\n", "empty": "", "large": strings.Repeat("x", 100)}
	for name, text := range files {
		path := filepath.Join(repository.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{"init --quiet", "add --all", "commit --message=Start"} {
		if _, err := repository.Run(t.Context(), strings.Fields(args)...); err != nil {
			t.Fatal(err)
		}
	}

	dir, tooMuch := t.TempDir(), errors.New("too much")
	err := repository.Extract(t.Context(), "HEAD", dir, func(size int64) (bool, error) {
		if size == 100 {
			return false, tooMuch
		}
		return true, nil
	})
	if written, _ := os.ReadDir(dir); !errors.Is(err, tooMuch) || len(written) > 0 {
		t.Errorf("over a limit, it wrote %v and returned %v", written, err)
	}

	small := func(size int64) (bool, error) { return size < 100, nil }
	if err := repository.Extract(t.Context(), "no-such-commit", dir, small); err == nil {
		t.Error("an unknown commit was extracted")
	}
	if err := repository.Extract(t.Context(), "HEAD", dir, small); err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join(dir, name))
		if kept := name != "large"; kept != (err == nil) || kept && string(got) != want {
			t.Errorf("%s holds %q (%v)", name, got, err)
		}
	}
}
