package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/tool"
)

//go:embed read.txt
var readDescription string

const (
	defaultReadLines = 2000
	maxReadText      = 64 << 10
	maxReadLine      = 8000
	// maxReadScan is how far into a file read looks for a line.
	maxReadScan = 256 << 20
)

type readArgs struct {
	Path   string `json:"path" alias:"file_path,file,filename,absolute_path,target_file"`
	Offset int    `json:"offset,omitempty" alias:"start_line" help:"First line, from 1"`
	Limit  int    `json:"limit,omitempty" alias:"max_lines" help:"Lines"`
}

func prepareRead(env tool.Env, args readArgs) (tool.Plan, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return tool.Plan{}, errors.New("offset and limit cannot be negative")
	}
	t, err := locateFile(env, args.Path)
	if err != nil {
		return tool.Plan{}, err
	}
	summary := t.String()
	if args.Offset > 1 {
		summary += ":" + strconv.Itoa(args.Offset)
	}
	return tool.Plan{Action: t.action(), Summary: summary, Run: func(ctx context.Context, grant tool.Grant) (tool.Output, error) {
		out, err := read(ctx, t.path, max(args.Offset, 1), cmp.Or(args.Limit, defaultReadLines))
		if err != nil {
			return tool.Output{}, t.explain(err, grant)
		}
		return out, nil
	}}, nil
}

func read(ctx context.Context, path string, first, limit int) (out tool.Output, err error) {
	f, info, err := fsutil.Open(path)
	if err != nil {
		return out, err
	}
	defer f.Close()
	_ = f.SetReadDeadline(time.Now().Add(2 * time.Second)) // binds only the few files in /proc that wait for data

	buffer := bytes.NewBuffer(make([]byte, 0, min(info.Size(), maxHashed)+2*bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(f, maxHashed+1)); err != nil {
		return out, err
	}
	head, size := buffer.Bytes(), max(info.Size(), int64(buffer.Len()))
	out.Saw = versionOf(path, head)
	var content io.Reader = buffer
	if len(head) > maxHashed {
		content = io.MultiReader(buffer, f)
	}

	if encoding := fsutil.UTF16(head); encoding != nil {
		content = encoding.NewDecoder().Reader(content)
	} else if fsutil.IsBinary(head) {
		out.Text, out.Images, err = readBinary(content, size)
		return out, err
	}
	source := &io.LimitedReader{R: content, N: maxReadScan}
	p := pageReader{ctx: ctx, source: source, in: bufio.NewReaderSize(source, int(min(2*size, 64<<10))), size: size}
	out.Text, err = p.page(first, limit)
	if hasImageName(path) {
		out.Text = "[Despite its name, this file holds no image.]\n" + out.Text
	}
	return out, err
}

// A pageReader reads lines of any length in bounded memory and time.
type pageReader struct {
	ctx    context.Context
	source *io.LimitedReader
	in     *bufio.Reader
	size   int64
	lines  int // read so far
}

func (p *pageReader) page(first, limit int) (string, error) {
	if start, _ := p.in.Peek(len(fsutil.BOM)); string(start) == fsutil.BOM {
		_, _ = p.in.Discard(len(fsutil.BOM))
	}
	if err := p.skip(first - 1); err != nil {
		return "", err
	}
	text := make([]byte, 0, min(p.size+p.size/4, maxReadText))
	anyCut := false
	for ; limit > 0 && len(text) < maxReadText && p.hasMore(); limit-- {
		line, err := p.in.ReadSlice('\n')
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		text = append(strconv.AppendInt(text, int64(p.lines+1), 10), '\t')
		text = append(append(text, clip(string(line), maxReadLine)...), '\n')
		anyCut = anyCut || len(line) > maxReadLine
		if err := p.finishLine(err); err != nil {
			return "", err
		}
	}
	if anyCut {
		text = fmt.Appendf(text, "[Lines that end in … are cut at %d bytes. Use grep or the shell to see further along them.]\n", maxReadLine)
	}
	note, err := p.closingNote(first)
	return strings.TrimSuffix(string(append(text, note...)), "\n"), err
}

func (p *pageReader) closingNote(first int) (string, error) {
	last := p.lines
	switch more := p.hasMore(); {
	case !more && p.source.N == 0:
		return fmt.Sprintf("[The file is %s, and read reaches only the first %s. Use grep or the shell for the rest.]", byteSize(p.size), byteSize(maxReadScan)), nil
	case more && p.size > maxHashed:
		return fmt.Sprintf("[Lines %d-%d of a file of %s. Continue with offset=%d.]", first, last, byteSize(p.size), last+1), nil
	case more:
		err := p.skip(maxHashed)
		return fmt.Sprintf("[Lines %d-%d of %d. Continue with offset=%d.]", first, last, p.lines, last+1), err
	case last == 0:
		return "[The file is empty.]", nil
	case last < first:
		return "", fmt.Errorf("offset %d is past the end: the file has %s", first, plain.Count(last, "line"))
	}
	return "", nil
}

func (p *pageReader) hasMore() bool {
	_, err := p.in.Peek(1)
	return err == nil || !errors.Is(err, io.EOF) // any other error shows at the next read
}

func (p *pageReader) skip(lines int) error {
	for ; lines > 0 && p.hasMore(); lines-- {
		// Pass over what is buffered in one step, if all its whole lines are to go.
		buffered, _ := p.in.Peek(p.in.Buffered())
		if lines > len(buffered) {
			whole := bytes.Count(buffered, []byte("\n"))
			_, _ = p.in.Discard(bytes.LastIndexByte(buffered, '\n') + 1)
			if p.lines, lines = p.lines+whole, lines-whole; !p.hasMore() {
				break
			}
		}
		_, err := p.in.ReadSlice('\n')
		if err := p.finishLine(err); err != nil {
			return err
		}
	}
	return nil
}

// finishLine takes the error from reading a line's first part, and passes over the rest.
func (p *pageReader) finishLine(err error) error {
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = p.in.ReadSlice('\n')
	}
	if p.lines++; err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return p.ctx.Err()
}
