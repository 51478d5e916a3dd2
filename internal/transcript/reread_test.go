package transcript

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cadre/internal/event"
)

// Whatever happens to a file between two reads, a store that has read it before finds what a new one does.
func TestRereadingIsNeverStale(t *testing.T) {
	s := newStore(t)
	write(t, s, "a", &event.Start{Version: event.Version}, &event.Note{Text: "one"})
	whole, err := os.ReadFile(s.Path("a"))
	check(t, err)
	_, note, _ := strings.Cut(string(whole), "\n")
	rapid.Check(t, func(r *rapid.T) {
		text := string(whole)
		for range 8 {
			text = rapid.SampledFrom([]string{
				text + note, text + note + note, text + "\n", text + note[:20], text + "{}\n", string(whole),
				strings.Replace(text, "one", "two", 1), text[:max(len(text)-1, 0)], text[:len(text)/2],
			}).Draw(r, "text")
			check(t, os.WriteFile(s.Path("a"), []byte(text), 0o600))
			got, gotErr := s.Read("a")
			want, wantErr := NewStore(s.dir).Read("a")
			if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				r.Fatalf("got %v, %v; want %v, %v", got, gotErr, want, wantErr)
			}
		}
	})
}

func TestRereadingDecodesOnlyNewLines(t *testing.T) {
	s := newStore(t)
	write(t, s, "a", &event.Start{Version: event.Version})
	log, before, _, err := s.Open("a")
	check(t, err)
	next := &event.Note{Text: "next"}
	event.Stamp(next, "a")
	check(t, log.Append(next))
	log.Close()
	after, err := s.Read("a")
	if check(t, err); len(after) != 2 || !slices.Equal(after[:1], before) {
		t.Errorf("%v does not go on from the very events %v", after, before)
	}
}
