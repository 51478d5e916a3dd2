//go:build unix

package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestStreamsAndExit(t *testing.T) {
	w := newWorld(t)
	var stdout, stderr bytes.Buffer
	input := bytes.Repeat([]byte("0123456789"), 100_000)
	p, err := w.Start(Command{
		Args: []string{"sh", "-c", `cat; echo "$ADDED $PAGER" >&2; exit 3`}, Env: []string{"ADDED=yes", "PAGER=mine"},
		Stdin: input, Stdout: &stdout, Stderr: &stderr,
	})
	w.must(err)
	exit, err := p.Wait(t.Context())
	w.must(err)
	if exit != (Exit{Code: 3}) || !bytes.Equal(stdout.Bytes(), input) || stderr.String() != "yes mine\n" {
		t.Errorf("%v, %d bytes, stderr %q", exit, stdout.Len(), &stderr)
	}
	if out, exit := w.run(nil, "echo a; echo b >&2; echo c; kill -9 $$"); out != "a\nb\nc" || exit.String() != "killed by SIGKILL" {
		t.Errorf("%v: %q", exit, out)
	}
}

func TestStartErrors(t *testing.T) {
	w := newWorld(t)
	for want, c := range map[string]Command{
		"no program":        {},
		"no-such-program":   {Args: []string{"no-such-program"}},
		"working directory": {Args: []string{"sh"}, Dir: w.root + "/gone"},
		"permission denied": {Args: []string{w.home + "/.gitconfig"}},
	} {
		if _, err := w.Start(c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	w.must(w.Close())
	if _, err := w.Start(Command{Args: []string{"sh"}}); err == nil {
		t.Error("a closed runner started a command")
	}
}

func TestNothingWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	t.Setenv("GIT_EDITOR", "sleep 999 #")
	w.succeeds(nil, "cat; git init -q; touch f; git add f")
	for script, want := range map[string]string{
		"git commit":   "empty commit message",
		"cat /dev/tty": "/dev/tty",
		"printf 'protocol=https\\nhost=localhost\\n' | git credential fill": "prompts disabled",
	} {
		if out, exit := w.run(nil, script); exit.Code == 0 || !strings.Contains(out, want) {
			t.Errorf("%s: %v: %s", script, exit, out)
		}
	}
}

func TestHiddenVariablesAreNotPassed(t *testing.T) {
	w := newWorld(t)
	t.Setenv(keyName, theSecret)
	t.Setenv(keyName+"_2", "visible")
	var out bytes.Buffer
	p, err := w.Start(Command{Args: []string{"env"}, Env: []string{keyName + "=" + theSecret}, Stdout: &out})
	w.must(err)
	_, err = p.Wait(t.Context())
	w.must(err)
	if strings.Contains(out.String(), theSecret) || !strings.Contains(out.String(), keyName+"_2=visible") {
		t.Error("the key was passed, or its neighbour was not")
	}
}

func TestLeftRunningProcessCanStillWrite(t *testing.T) {
	w := newWorld(t)
	out := w.succeeds(nil, `mkfifo go; (cat go; dd if=/dev/zero bs=1024 count=3000 && touch wrote) & echo started`)
	if out != "started" {
		t.Errorf("got %q", out)
	}
	w.must(os.WriteFile(w.project+"/go", nil, 0))
	w.eventually("it wrote 3 MB and carried on", func() bool { _, err := os.Stat(w.project + "/wrote"); return err == nil })
}

// leaveProcesses prints the ids of four processes that stay: in the group with
// and without the marker, deaf to SIGTERM, and orphaned in a session of its own.
func leaveProcesses() string {
	return `sleep 300 & echo $!; env -i sleep 300 & echo $!; (trap '' TERM; exec sleep 300) & echo $!; (` + self("daemon") + " &) | head -n 1 & "
}

func readPids(w *world, r io.Reader, n int) []string {
	w.Helper()
	var pids []string
	for lines := bufio.NewScanner(r); len(pids) < n && lines.Scan(); {
		if !strings.HasPrefix(lines.Text(), "done") {
			pids = append(pids, lines.Text())
		}
	}
	for _, pid := range pids {
		if !alive(pid) || len(pids) < n {
			w.Fatalf("not all running: %q", pids)
		}
	}
	return pids
}

func (w *world) allEnd(pids []string) {
	w.Helper()
	for _, pid := range pids {
		w.eventually("process "+pid+" ended", func() bool { return !alive(pid) })
	}
}

func TestEndingACommandEndsAllThatItStarted(t *testing.T) {
	for _, how := range []string{"cancel", "close"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t)
			bystander := w.succeeds(nil, "sleep 300 & echo $!")
			r, out, err := os.Pipe()
			w.must(err)
			defer r.Close()
			defer out.Close()
			p, err := w.Start(Command{Args: []string{"sh", "-c", leaveProcesses() + self("new-group") + " & sleep 300"}, Stdout: out})
			w.must(err)
			pids := readPids(w, r, 5)
			if how == "close" {
				w.must(w.Close())
				w.allEnd(append(pids, bystander))
				return
			}
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			if _, err := p.Wait(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			w.allEnd(pids)
			if !alive(bystander) {
				t.Error("another command's process ended too")
			}
		})
	}
}

func TestStoppedCommandMayCleanUp(t *testing.T) {
	w := newWorld(t)
	r, out, err := os.Pipe()
	w.must(err)
	defer r.Close()
	defer out.Close()
	p, err := w.Start(Command{Args: []string{"sh", "-c", `trap 'exit 7' TERM; echo $$; while :; do :; done`}, Stdout: out})
	w.must(err)
	readPids(w, r, 1)
	p.Stop()
	if exit, _ := p.Wait(t.Context()); exit.Code != 7 {
		t.Errorf("got %v", exit)
	}
}

// startCadre runs script under a runner in a process, and a group, of its own.
func startCadre(w *world, script, project string) (*exec.Cmd, io.Reader) {
	path, _ := os.Executable()
	cmd := exec.Command(path, script, project)
	cmd.Env = []string{roleName + "=cadre", keyName + "=" + theSecret, "PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "TMPDIR=" + w.temp}
	cmd.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	w.must(err)
	stdout, err := cmd.StdoutPipe()
	w.must(err)
	w.must(cmd.Start())
	w.Cleanup(func() { stdin.Close(); _ = cmd.Wait() })
	return cmd, stdout
}

func TestKillingCadreLeavesNothing(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("without /proc, the watcher cannot find a process that left its group")
	}
	w := newWorld(t)
	cadre, stdout := startCadre(w, leaveProcesses()+"sleep 300", "")
	pids := readPids(w, stdout, 4)
	w.must(unix.Kill(-cadre.Process.Pid, unix.SIGKILL))
	w.allEnd(pids)
	w.eventually("the scratch folder was removed", func() bool { left, _ := filepath.Glob(w.temp + "/*"); return left == nil })
}

func TestADaemonThatLosesItsEnvironmentStillEnds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has brands")
	}
	daemon := "(env -i " + self("daemon") + " &) | head -n 1"
	w := newWorld(t)
	cadre, stdout := startCadre(w, daemon, "")
	ours, theirs := w.succeeds(nil, daemon), readPids(w, stdout, 1)
	w.must(w.Close())
	if w.allEnd([]string{ours}); !alive(theirs[0]) {
		t.Error("another cadre's daemon ended too")
	}
	w.must(cadre.Process.Kill())
	w.allEnd(theirs)
}

func TestIdIsHeldWhileItsSessionLives(t *testing.T) {
	w := newWorld(t)
	finished := w.succeeds(nil, "echo $$")
	lingering := w.succeeds(nil, "sleep 300 & echo $$")
	w.host.reapFinished()
	if unix.Kill(atoi(finished), 0) == nil || len(w.host.families) != 1 {
		t.Error("a finished session was kept")
	}
	if unix.Kill(atoi(lingering), 0) != nil {
		t.Error("the id of a live session was released")
	}
}

func TestCloseRemovesScratch(t *testing.T) {
	w := newWorld(t)
	file, err := w.CreateTemp("log")
	w.must(err)
	file.Close()
	w.succeeds(nil, "cd "+filepath.Dir(file.Name())+"; mkdir -p a/b; chmod 500 a")
	w.must(w.Close())
	if left, _ := filepath.Glob(w.temp + "/*"); left != nil {
		t.Errorf("left %q", left)
	}
}
