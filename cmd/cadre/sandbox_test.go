//go:build unix

package main

import (
	"cmp"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cadre/internal/sandbox"
)

// TestSandbox runs the scripts on what commands can and cannot do.
func TestSandbox(t *testing.T) {
	needsOutsidePrograms := os.Getenv("CADRE_TEST_TOOLCHAINS") != ""
	if !sandbox.CanConfine() && !needsOutsidePrograms {
		t.Skip("this kernel cannot confine")
	}
	t.Parallel()
	root := outsideTemporaryFolders(t)
	path := binDir + ":" + os.Getenv("PATH")
	if needsOutsidePrograms {
		path = sharedRust(t, root) + ":" + path
	}
	scripts, _ := filepath.Glob("testdata/sandbox/*.txtar")
	inCopies, _ := filepath.Glob("testdata/isolation/confined/*.txtar")
	scripts = append(scripts, inCopies...)
	users := map[string]int{"ordinary user": os.Geteuid()}
	if os.Geteuid() == 0 {
		users = map[string]int{"root": 0, "ordinary user": 65534}
	}
	for name, uid := range users {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, err := os.MkdirTemp(root, "")
			if err := cmp.Or(err, os.Chmod(dir, 0o755)); err != nil {
				t.Fatal(err)
			}
			commands := maps.Clone(scriptCommands)
			commands["user"] = command(func(ts *testscript.TestScript, args []string) { runAs(ts, uid, args) })
			testscript.Run(t, testscript.Params{
				Files: scripts, WorkdirRoot: dir, Cmds: commands, RequireExplicitExec: true,
				Condition: func(name string) (bool, error) {
					return map[string]func() bool{
						"toolchains": func() bool { return needsOutsidePrograms },
						"covers":     func() bool { return needsOutsidePrograms || uid == os.Geteuid() && sandbox.CanCover() },
					}[name](), nil
				},
				Setup: func(e *testscript.Env) error {
					e.Setenv("PATH", path)
					e.Setenv("HOME", e.WorkDir+"/home")
					e.Setenv("CADRE_MODEL", wireFormats["anthropic"])
					startModel(e)
					startMirror(e)
					return os.MkdirAll(e.WorkDir+"/home", 0o755)
				},
			})
		})
	}
}

// outsideTemporaryFolders makes a folder that commands have no right to write, as they have to /tmp.
func outsideTemporaryFolders(t *testing.T) string {
	parent, _ := os.UserCacheDir()
	if os.Geteuid() == 0 {
		parent = "/var/cache" // which an ordinary user can enter
	}
	dir, err := os.MkdirTemp(parent, "cadre-test")
	if err == nil {
		t.Cleanup(func() { _ = exec.Command("sh", "-c", `find "$0" -type d -exec chmod u+w {} +; rm -rf "$0"`, dir).Run() })
		err = os.Chmod(dir, 0o755)
	}
	if err != nil || strings.Contains(dir, "/tmp/") {
		stop := t.Skipf
		if os.Getenv("CADRE_TEST_TOOLCHAINS") != "" {
			stop = t.Fatalf
		}
		stop("%q is no place outside the temporary folders: %v", parent, err)
	}
	return dir
}

// sharedRust returns a folder with cargo that needs no home folder: rustup's lies in one that others cannot enter.
func sharedRust(t *testing.T, root string) string {
	const script = `from=$(rustc --print sysroot) && case $from in
		*/toolchains/*) cp -Rl "$from" "$0" 2>/dev/null || cp -R "$from/." "$0" ;;
	esac`
	if output, err := exec.Command("sh", "-c", script, root+"/rust").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return root + "/rust/bin"
}

// startMirror serves $WORK/mirror at $MIRROR, and logs each request in $WORK/mirror.log.
func startMirror(e *testscript.Env) {
	log, err := os.Create(e.WorkDir + "/mirror.log")
	if err != nil {
		e.T().Fatal(err)
	}
	files := http.FileServer(http.Dir(e.WorkDir + "/mirror"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = log.WriteString(r.URL.Path + " " + r.Header.Get("Authorization") + "\n")
		files.ServeHTTP(w, r)
	}))
	e.Setenv("MIRROR", server.URL)
	e.Defer(func() { server.Close(); log.Close() })
}

// user PROGRAM ARGS... is exec as the user under test, who is first given all of $WORK.
func runAs(ts *testscript.TestScript, uid int, args []string) {
	process := exec.Command("/usr/bin/env", args...)
	process.Dir, process.Stdout, process.Stderr = ts.MkAbs("."), ts.Stdout(), ts.Stderr()
	for _, name := range strings.Fields("PATH HOME TMPDIR WORK MIRROR CADRE_MODEL ANTHROPIC_BASE_URL ANTHROPIC_API_KEY OLLAMA_HOST LMSTUDIO_HOST LLAMACPP_HOST") {
		process.Env = append(process.Env, name+"="+ts.Getenv(name))
	}
	if uid != os.Geteuid() {
		process.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
		ts.Check(filepath.WalkDir(ts.Getenv("WORK"), func(path string, _ fs.DirEntry, err error) error {
			if info, _ := os.Lstat(path); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) == uid {
				return err
			}
			return os.Lchown(path, uid, uid)
		}))
	}
	ts.Check(process.Run())
}
