package sandbox

import "sync"

// A Tail keeps the end of what a server logs. It is safe for concurrent use.
type Tail struct {
	// Keep is how many bytes to keep.
	Keep int

	mu    sync.Mutex
	text  []byte
	total int64
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text, t.total = append(t.text, p[max(0, len(p)-t.Keep):]...), t.total+int64(len(p))
	t.text = t.text[max(0, len(t.text)-t.Keep):]
	return len(p), nil
}

// Last returns what is kept, and how many bytes have been written in all.
func (t *Tail) Last() (text string, total int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text), t.total
}
