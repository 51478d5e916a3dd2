//go:build unix

package sandbox

import (
	_ "embed"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

//go:embed watcher.sh
var watcherScript string

// A watcher is a shell that sleeps until cadre is gone, and then ends its
// commands. It has its own session, so a signal to cadre's group misses it.
type watcher struct {
	shell *exec.Cmd
	// lifeline is the only write end of the shell's stdin.
	lifeline *os.File
	// sessions is a nameless file, so updating it wakes nobody and no command can alter it.
	sessions *os.File
}

func startWatcher(scratch, marker string) (*watcher, error) {
	sessions, err := os.CreateTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	os.Remove(sessions.Name())
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		sessions.Close()
		return nil, err
	}
	defer stdin.Close()

	shell := exec.Command("/bin/sh", "-c", watcherScript, "cadre-watcher", scratch, marker, strconv.FormatUint(firstBrand(marker)/brandsPerRunner, 10))
	// The inherited PATH comes last: it may name folders that commands can write.
	shell.Env = []string{"PATH=/usr/bin:/bin:/run/current-system/sw/bin:" + os.Getenv("PATH")}
	shell.Dir, shell.Stdin, shell.ExtraFiles = "/", stdin, []*os.File{sessions}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := shell.Start(); err != nil {
		sessions.Close()
		lifeline.Close()
		return nil, err
	}
	return &watcher{shell: shell, lifeline: lifeline, sessions: sessions}, nil
}

// record replaces the list of sessions to end. The shell reads only the first line.
func (w *watcher) record(families map[int]*family) {
	var line []byte
	for id := range families {
		line = append(strconv.AppendInt(line, int64(id), 10), ' ')
	}
	_, _ = w.sessions.WriteAt(append(line, '\n'), 0) // on a full disk the marker remains
}

// finish has the shell clean up now, and waits for it.
func (w *watcher) finish() error {
	w.lifeline.Close()
	w.sessions.Close()
	return w.shell.Wait()
}

// dismiss ends the shell, which has nothing left to do.
func (w *watcher) dismiss() {
	_ = w.shell.Process.Kill()
	_ = w.finish()
}
