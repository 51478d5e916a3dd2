package shell

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"cadre/internal/sandbox"
)

const (
	// The end gets more room: that is where builds and tests give their verdict.
	headSize, tailSize = 8 << 10, 16 << 10
	// A cut moves by up to lineSlack bytes to fall between lines.
	lineSlack           = 512
	maxLogSize, maxLogs = 8 << 20, 16
)

// A capture keeps the start and the end of a command's output in memory. Once
// that is not all of it, it also keeps up to maxLogSize bytes in a file.
type capture struct {
	openLog func() (*os.File, error)
	echo    io.Writer // may be nil

	mu sync.Mutex
	// kept is the first headSize bytes, and then at least the last tailSize.
	kept  []byte
	total int64
	log   *os.File
	// logged counts the bytes in log.
	logged int64
	ended  bool
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.echo != nil {
		_, _ = c.echo.Write(p) // it is only a view
	}
	const room = headSize + tailSize
	if c.total <= room && c.total+int64(len(p)) > room {
		c.log, _ = c.openLog() // without one, the note says to run the command again
		c.writeLog(c.kept)
	}
	c.writeLog(p)
	c.total += int64(len(p))
	c.kept = append(c.kept, p...)
	if len(c.kept) > 2*room {
		c.kept = append(c.kept[:headSize], c.kept[len(c.kept)-tailSize:]...)
	}
	return len(p), nil
}

func (c *capture) writeLog(p []byte) {
	if c.log == nil || c.logged == maxLogSize {
		return
	}
	n, err := c.log.Write(p[:min(int64(len(p)), maxLogSize-c.logged)])
	c.logged += int64(n)
	if err != nil {
		c.log.Close() // a later write must not succeed, and leave a gap
	}
}

// end marks the output as complete.
func (c *capture) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	c.log.Close()
}

// take returns, as valid UTF-8, what was written since the last take.
func (c *capture) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var unfinished []byte
	if !c.ended {
		unfinished = bytes.Clone(c.kept[len(wholeRunes(c.kept)):])
	}
	end := len(c.kept) - len(unfinished)
	var text string
	if c.total <= headSize+tailSize {
		text = string(c.kept[:end])
	} else {
		head, tail := cutHead(c.kept[:headSize]), cutTail(c.kept[len(c.kept)-tailSize:end])
		omitted := c.total - int64(len(head)+len(tail)+len(unfinished))
		text = fmt.Sprintf("%s\n[%d bytes left out here. %s]\n%s", bytes.TrimSuffix(head, []byte("\n")), omitted, c.whereRestIs(), tail)
	}
	c.log.Close()
	c.kept, c.total, c.log, c.logged = unfinished, int64(len(unfinished)), nil, 0
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (c *capture) whereRestIs() string {
	const again = "run the command again through a filter such as grep."
	switch c.logged {
	case 0:
		return "To see them, " + again
	case c.total:
		return "The whole output is in " + c.log.Name() + "; use grep or sed on it."
	}
	return fmt.Sprintf("The first %d bytes are in %s; for later ones, %s", c.logged, c.log.Name(), again)
}

func cutHead(head []byte) []byte {
	if i := bytes.LastIndexByte(head, '\n'); i >= len(head)-lineSlack {
		return head[:i+1]
	}
	return wholeRunes(head)
}

func cutTail(tail []byte) []byte {
	if i := bytes.IndexByte(tail[:lineSlack], '\n'); i >= 0 {
		return tail[i+1:]
	}
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(tail[0]); i++ {
		tail = tail[1:]
	}
	return tail
}

// wholeRunes drops a last character that lacks some of its bytes.
func wholeRunes(b []byte) []byte {
	for i := max(0, len(b)-utf8.UTFMax+1); i < len(b); i++ {
		if !utf8.FullRune(b[i:]) {
			return b[:i]
		}
	}
	return b
}

// logs bounds the disk that long outputs take, by keeping only the latest.
type logs struct {
	mu    sync.Mutex
	paths []string
}

func (l *logs) create(r *sandbox.Runner) (*os.File, error) {
	file, err := r.CreateTemp("output-*.txt")
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.paths = append(l.paths, file.Name()); len(l.paths) > maxLogs {
		os.Remove(l.paths[0])
		l.paths = l.paths[1:]
	}
	return file, nil
}
