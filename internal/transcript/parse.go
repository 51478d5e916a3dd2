package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"cadre/internal/event"
)

// content is what a transcript file holds.
type content struct {
	events []event.Event
	size   int64 // of the lines that were read whole
	// After those lines comes part of an event (cut), or the last of them lacks its line end.
	cut, unterminated bool

	path  string
	lines int    // in size
	sum   uint32 // of those lines
}

// read decodes only the lines that have been added, if the file starts with those that were last read.
// A conversation is opened again for each prompt, and decoding all of it would take ever longer.
func (s *Store) read(file *os.File) (content, error) {
	c := content{path: file.Name()}
	if known := s.lastRead.Load(); known != nil && known.path == c.path {
		sum := crc32.NewIEEE()
		if _, err := io.CopyN(sum, file, known.size); err == nil && sum.Sum32() == known.sum {
			c = *known
			c.cut = false
		} else if _, err := file.Seek(0, io.SeekStart); err != nil {
			return c, err
		}
	}
	c, err := parseRest(file, c)
	c.events = slices.Clip(c.events)
	if err == nil && !c.unterminated {
		s.lastRead.Store(&c)
	}
	return c, err
}

// parseRest adds to c the lines from the file's offset on.
func parseRest(file *os.File, c content) (content, error) {
	reader := bufio.NewReaderSize(file, 64<<10)
	for {
		line, err := reader.ReadBytes('\n')
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return c, err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			e, err := decode(line, len(c.events) == 0)
			switch {
			case err == nil:
				c.events, c.unterminated = append(c.events, e), last
			case !gjson.ValidBytes(line) && atEnd(reader):
				c.cut, last, line = true, true, nil
			default:
				return c, fmt.Errorf("%s:%d: %w", file.Name(), c.lines+1, err)
			}
		}
		c.size, c.sum = c.size+int64(len(line)), crc32.Update(c.sum, crc32.IEEETable, line)
		if last && len(c.events) == 0 {
			return c, fmt.Errorf("%s holds no conversation; start a new one", file.Name())
		} else if last {
			return c, nil
		}
		c.lines++
	}
}

func atEnd(reader *bufio.Reader) bool {
	_, err := reader.Peek(1)
	return err != nil
}

func decode(line []byte, first bool) (event.Event, error) {
	if first {
		return decodeStart(line)
	}
	e, err := event.Decode(line)
	if run, ok := e.(*event.Run); ok && run.Version > event.Version {
		return nil, tooNew(run.Version)
	} else if err != nil {
		return nil, fmt.Errorf("this line is damaged (%w); delete it and the lines after it to keep what came before", err)
	}
	return e, nil
}

func decodeStart(line []byte) (*event.Start, error) {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if version := int(gjson.GetBytes(line, "version").Int()); version > event.Version {
		return nil, tooNew(version)
	}
	e, _ := event.Decode(line)
	start, ok := e.(*event.Start)
	if !ok {
		return nil, errors.New("this is not the start of a cadre transcript")
	}
	return start, nil
}

func tooNew(version int) error {
	return fmt.Errorf("the transcript has format version %d, and this cadre reads up to %d; upgrade cadre", version, event.Version)
}
