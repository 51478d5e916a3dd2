package trace

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// An Order says which agent went on when. It is stored on one line, as "0s0 0r812 1s815".
type Order []Beat

// A Beat is the end of one of an agent's waits.
type Beat struct {
	// Run is an index into the root's Tree.
	Run int
	// Cue is a letter for what the agent had waited for.
	Cue byte
	// At is the time since the root began.
	At time.Duration
}

// MarshalText implements encoding.TextMarshaler.
func (o Order) MarshalText() (text []byte, _ error) {
	for i, b := range o {
		if i > 0 {
			text = append(text, ' ')
		}
		text = fmt.Appendf(text, "%d%c%d", b.Run, b.Cue, b.At.Milliseconds())
	}
	return text, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Order) UnmarshalText(text []byte) error {
	for word := range strings.FieldsSeq(string(text)) {
		cue := max(strings.IndexFunc(word, func(r rune) bool { return 'a' <= r && r <= 'z' }), 0)
		run, runErr := strconv.ParseUint(word[:cue], 10, 16)
		ms, msErr := strconv.ParseUint(word[cue+1:], 10, 40)
		if runErr != nil || msErr != nil {
			return fmt.Errorf("order: %.40q is not a run's number, a letter and a time", word)
		}
		*o = append(*o, Beat{int(run), word[cue], time.Duration(ms) * time.Millisecond})
	}
	return nil
}
