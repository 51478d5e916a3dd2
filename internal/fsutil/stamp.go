package fsutil

import "time"

// A Stamp that is not zero differs after any change to a file, or to a folder's list of names.
// It rests on the time of the inode's last change, which no program can set back.
type Stamp struct {
	Changed int64
	Inode   uint64
}

// Settled returns the zero Stamp if a change after the given time could fall in the same tick
// of the file system's clock, and so leave the stamp as it is.
func (s Stamp) Settled(at time.Time) Stamp {
	if s.Changed > at.UnixNano()-Tick(s.Changed) {
		return Stamp{}
	}
	return s
}

// Tick returns how far the file system's clock, which gave a time, may lag. Both are in nanoseconds.
func Tick(at int64) int64 {
	if at%int64(time.Second) == 0 {
		return int64(3 * time.Second)
	}
	return int64(20 * time.Millisecond)
}
