//go:build unix

package workspace

import (
	"cmp"
	"os"
	"testing"
)

func TestACopyRecordOfVersion1Opens(t *testing.T) {
	store := NewStore(t.TempDir(), t.TempDir())
	check(t, store.prepare())
	sample, err := os.ReadFile("testdata/copy-version1.txt")
	check(t, cmp.Or(err, os.WriteFile(store.path("a"), sample, 0o600)))
	got, err := store.load("a")
	if err != nil || got.Origin != "/project" || !got.Ready || got.Base["a b.txt"].Size != 12 || got.Rerouted["link"] != "/project/a b.txt" || len(got.Lent) != 1 {
		t.Fatalf("got %+v, %v", got, err)
	}
}

// The sample is what a cadre leaves when it is killed in a command, which has changed the file a.
func TestASnapshotOfVersion1Opens(t *testing.T) {
	f := newFixture(t, "echo new > a")
	h := f.history()
	check(t, h.store.prepare())
	check(t, os.CopyFS(h.store.records, os.DirFS("testdata/killed-version1")))
	f.expectUndo(UndoOptions{}, "restored a", files{"a": "old\n"})
}

func TestAFileThatIsReplacedAfterItIsListedIsStoredWhole(t *testing.T) {
	f := newFixture(t, "echo short > a")
	check(t, f.store.prepare())
	listed, err := lstat(f.origin + "/a")
	check(t, err)
	f.sh(f.origin, "echo much longer > b; mv b a")
	check(t, f.store.keep(f.origin+"/a", &listed))
	if stored, err := os.ReadFile(f.store.blob(listed.Content)); string(stored) != "much longer\n" {
		t.Errorf("got %q, %v", stored, err)
	}
}
