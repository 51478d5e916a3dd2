package transcript

import (
	"bytes"
	"os"
	"testing"

	"cadre/internal/event"
)

// A transcript that opens takes a new event, and then opens with no notice. One that does not is left alone.
func FuzzOpen(f *testing.F) {
	sample, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add(sample[:len(sample)/2])
	store := NewStore(f.TempDir())
	f.Fuzz(func(t *testing.T, stored []byte) {
		defer store.Wait()
		if err := os.WriteFile(store.Path("a"), stored, 0o600); err != nil {
			t.Fatal(err)
		}
		_, _ = peek(store.Path("a"))
		log, events, _, err := store.Open("a")
		if err != nil {
			if after, _ := os.ReadFile(store.Path("a")); !bytes.Equal(after, stored) {
				t.Fatalf("it was changed, though %v", err)
			}
			return
		}
		note := &event.Note{}
		event.Stamp(note, "a")
		err = log.Append(note)
		log.Close()
		log, again, notice, refused := store.Open("a")
		if err != nil || refused != nil || notice != "" || len(again) != len(events)+1 {
			t.Fatalf("%d events became %d: %v, %v, %s", len(events), len(again), err, refused, notice)
		}
		log.Close()
	})
}
