package files

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"cadre/internal/fsutil"
	"cadre/internal/plain"
	"cadre/internal/search"
	"cadre/internal/tool"
)

const (
	maxPageText   = 32 << 10
	maxPageItems  = 1000
	maxPageOffset = 20_000
)

// A page collects the part of a search's results that one call returns.
type page struct {
	target
	offset, limit int
	found, shown  int
	text          strings.Builder

	// memory may be nil.
	memory *search.Memory

	failures     int
	firstFailure string
}

func newPage(t target, offset, limit, defaultLimit int) (*page, error) {
	if limit < 0 || offset < 0 || offset > maxPageOffset {
		return nil, fmt.Errorf("limit cannot be negative, and offset must be from 0 to %d", maxPageOffset)
	}
	return &page{target: t, offset: offset, limit: min(cmp.Or(limit, defaultLimit), maxPageItems)}, nil
}

func (p *page) tree(grant tool.Grant, depth int) search.Tree {
	return search.Tree{Root: p.path, Project: p.env.Dir, MayRead: grant.MayRead, Depth: depth, Memory: p.memory}
}

// add takes the next result, and reports whether more are wanted.
func (p *page) add(item string) bool {
	if p.found++; p.found <= p.offset {
		return true
	}
	if p.shown == p.limit || p.shown > 0 && p.text.Len()+len(item) > maxPageText {
		return false
	}
	p.shown++
	p.text.WriteString(item)
	p.text.WriteByte('\n')
	return true
}

// note records a failure to read something below the target. A failure to read
// the target itself is returned.
func (p *page) note(path string, err error, grant tool.Grant) error {
	switch {
	case err == nil:
	case path == p.path && p.found == 0:
		return p.explain(err, grant)
	default:
		p.failures++
		p.firstFailure = cmp.Or(p.firstFailure, p.show(path)+": "+fsutil.Cause(err).Error())
	}
	return nil
}

// output ends the page. none is what it says if nothing was found.
func (p *page) output(ctx context.Context, none string) (tool.Output, error) {
	switch last := p.offset + p.shown; {
	case ctx.Err() != nil:
		return tool.Output{}, ctx.Err()
	case p.found == 0:
		p.text.WriteString(none + "\n")
	case p.shown == 0:
		fmt.Fprintf(&p.text, "[Offset %d is past the end of %s.]\n", p.offset, plain.Count(p.found, "result"))
	case p.found > last:
		fmt.Fprintf(&p.text, "[Results %d-%d; there are more. Narrow the search, or continue with offset=%d.]\n", p.offset+1, last, last)
	}
	if p.failures > 0 {
		fmt.Fprintf(&p.text, "[%s could not be read in full, such as %s.]\n", plain.Count(p.failures, "path"), p.firstFailure)
	}
	return tool.Output{Text: strings.TrimSuffix(p.text.String(), "\n")}, nil
}
