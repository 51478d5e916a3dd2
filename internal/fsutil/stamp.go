package fsutil

import "time"

// A Stamp, unless it is zero, differs after any change to a file, or to a folder's list of names.
// It rests on the time of the inode's last change, which no program can set back.
type Stamp struct {
	Changed int64
	Inode   uint64
}

// Settled returns the zero Stamp if a change after the given time could fall in the same tick
// of the file system's clock, and so leave the stamp as it is.
func (s Stamp) Settled(at time.Time) Stamp {
	tick := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 3 * time.Second
	}
	if s.Changed > at.Add(-tick).UnixNano() {
		return Stamp{}
	}
	return s
}
