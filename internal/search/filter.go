package search

import (
	"encoding/binary"
	"io"
	"math/bits"
	"slices"

	"cadre/internal/fsutil"
)

// A gram is four bytes, without their case. A file's filter has a bit for the gram at each even
// offset: half the work of every offset, and a literal is then tried in both of its alignments.
const (
	gramSize, gramStep = 4, 2
	maxFilterWords     = 1 << 14
	// A filter is halved while no more than one bit in this many would be set.
	sparseness = 3
)

func gramHash(gram uint32) uint32 {
	return uint32(uint64(gram|0x20202020) * 0x9e3779b97f4a7c15 >> 40)
}

// A filter tells which literals one version of a file cannot hold.
type filter struct {
	stamp   fsutil.Stamp
	words   []uint64 // a power of two; none for a file that is never searched
	isASCII bool
}

func (f *filter) size() int64 {
	if f == nil {
		return 0
	}
	const overhead = 48
	return overhead + 8*int64(len(f.words))
}

// A probe is what a filter must have for a literal to be at an even, or else an odd, offset.
type probe struct {
	hashes  []uint32
	isASCII bool
}

// probesFor returns nil if no filter could rule out all of the literals.
func probesFor(literals []string) (probes []probe) {
	for _, literal := range literals {
		text := []byte(literal)
		isASCII := !slices.ContainsFunc(text, func(b byte) bool { return b >= 0x80 })
		for start := range gramStep {
			p := probe{isASCII: isASCII}
			for i := start; i+gramSize <= len(text); i += gramStep {
				p.hashes = append(p.hashes, gramHash(binary.LittleEndian.Uint32(text[i:])))
			}
			if probes = append(probes, p); p.hashes == nil && isASCII {
				return nil
			}
		}
	}
	return probes
}

func (f *filter) admits(probes []probe) bool {
	lacks := func(hash uint32) bool { return f.words[int(hash/64)&(len(f.words)-1)]&(1<<(hash%64)) == 0 }
	return len(f.words) > 0 && slices.ContainsFunc(probes, func(p probe) bool {
		return (p.isASCII || !f.isASCII) && !slices.ContainsFunc(p.hashes, lacks)
	})
}

// A filterMaker makes a filter of all that is read through it. One serves for many files.
type filterMaker struct {
	source io.Reader
	isDone bool
	words  []uint64
	seen   uint64 // the bits of all bytes
	tail   []byte // from the next gram's offset on
}

func (m *filterMaker) reset(source io.Reader, size int64) {
	words := min(1<<bits.Len64(uint64(size)/64), maxFilterWords)
	*m = filterMaker{source: source, words: slices.Grow(m.words[:0], maxFilterWords)[:words], tail: m.tail[:0]}
	clear(m.words)
}

func (m *filterMaker) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.isDone = err == io.EOF
	text, carried := p[:n], len(m.tail)
	// The grams that begin in the tail end within three more bytes.
	m.tail = append(m.tail, text[:min(n, gramSize-1)]...)
	if next := m.add(m.tail); next < carried {
		m.tail = append(m.tail[:0], m.tail[next:]...)
	} else {
		text = text[next-carried:]
		m.tail = append(m.tail[:0], text[m.add(text):]...)
	}
	return n, err
}

// add returns the offset of the first gram that text does not hold whole.
func (m *filterMaker) add(text []byte) (next int) {
	words, seen := (*[maxFilterWords]uint64)(m.words[:maxFilterWords]), m.seen // an array needs no checks of bounds
	mask := uint32(len(m.words) - 1)
	set := func(gram uint64) {
		hash := gramHash(uint32(gram))
		words[hash/64&mask%maxFilterWords] |= 1 << (hash % 64)
	}
	for ; next+8 <= len(text); next += 3 * gramStep {
		eight := binary.LittleEndian.Uint64(text[next : next+8])
		seen |= eight
		set(eight)
		set(eight >> 16)
		set(eight >> 32)
	}
	for _, b := range text[next:] {
		seen |= uint64(b)
	}
	for ; next+gramSize <= len(text); next += gramStep {
		set(uint64(binary.LittleEndian.Uint32(text[next:])))
	}
	m.seen = seen
	return next
}

func (m *filterMaker) filter(stamp fsutil.Stamp) *filter {
	words, set := m.words, 0
	for _, word := range words {
		set += bits.OnesCount64(word)
	}
	for half := len(words) / 2; half > 0 && set*sparseness <= half*64; half /= 2 {
		for i, word := range words[half:] {
			words[i] |= word
		}
		words = words[:half]
	}
	return &filter{stamp: stamp, words: slices.Clone(words), isASCII: m.seen&0x8080808080808080 == 0}
}
