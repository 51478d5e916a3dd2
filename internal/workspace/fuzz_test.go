//go:build unix

package workspace

import (
	"cmp"
	"os"
	"reflect"
	"testing"
)

// Any names and content survive a stored sheet, and a sheet that is cut short is never taken for whole.
func FuzzSheet(f *testing.F) {
	f.Add("a\t\"b\"\n", "\\\xff", int64(-1), uint(30))
	dir := f.TempDir()
	store := NewStore(dir, dir)
	check(f, store.prepare())
	f.Fuzz(func(t *testing.T, name, content string, number int64, cut uint) {
		want := record{Origin: name, Ready: true, Base: tree{name: {Content: content, Size: number}}, Rerouted: map[string]string{content: name}, Lent: tree{}}
		check(t, store.save("a", want))
		if got, err := store.load("a"); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
		text, err := os.ReadFile(store.path("a"))
		check(t, cmp.Or(err, os.WriteFile(store.path("a"), text[:cut%uint(len(text))], 0o600)))
		if got, err := store.load("a"); err == nil {
			t.Fatalf("a part reads as %+v", got)
		}
	})
}

func FuzzStep(f *testing.F) {
	f.Add("prompt\t\"id\"\t\"First\"\t17\nbefore\t\"a\"\t\"b\"\t420\t1\t2\t0\t3\t4\nleft\t\"c\"\t\"d\"\nend\t\"done\"\t\"\"\t0\n")
	f.Add("begin\t\"\"\t\"\"\t1\nalive\t\"\"\t\"\"\t2\nfound\t\"a\"\t\"\"\t0\t0\t0\t0\t0\t0\n")
	h := NewHistory(f.TempDir(), f.TempDir(), nil)
	check(f, h.store.prepare())
	f.Fuzz(func(t *testing.T, text string) {
		check(t, os.WriteFile(h.store.path("a"), []byte(undoHeader+text), 0o600))
		_, _ = h.readLog("a")
		if want, err := h.loadStep("a"); err == nil {
			check(t, h.saveStep(want))
			if got, err := h.loadStep("a"); err != nil || !reflect.DeepEqual(got.trees(), want.trees()) || got.state != want.state {
				t.Fatalf("%+v reads back as %+v, %v", want, got, err)
			}
		}
	})
}
