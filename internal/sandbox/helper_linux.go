package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const helperFlag = "--sandbox-helper"

// A helper is a copy of this program that starts commands in a mount namespace.
// A thread will not do: only a whole process can enter the user namespace that
// an ordinary user needs for that. The commands are still cadre's own children.
type helper struct{ socket *os.File }

// The messages between cadre and a helper. Text travels as bytes, since it need not be UTF-8.
type (
	// setupRequest comes first, with the descriptor of a ruleset.
	setupRequest struct {
		Covered, Pinned [][]byte
		Sealed, Opened  [][]byte
		NoNetwork       bool
		UID, GID, ABI   int
	}
	// startRequest comes with the command's three streams.
	startRequest struct {
		Path, Dir []byte
		Args, Env [][]byte
		Brand     uint64
	}
	reply struct {
		PID   int
		Error string
	}
)

func startHelper(l layout, rules *os.File, abi int) (starter, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	h, theirs := helper{os.NewFile(uintptr(pair[0]), "helper")}, os.NewFile(uintptr(pair[1]), "cadre")
	process := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"cadre", helperFlag}, Env: []string{}, Dir: "/", Stdin: theirs,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNS},
	}
	if os.Geteuid() != 0 {
		process.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		process.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	err = process.Start()
	theirs.Close()
	if err == nil {
		go func() { _ = process.Wait() }()
		_, err = h.ask(setupRequest{
			convert[[]byte](l.covered), convert[[]byte](l.pinned), convert[[]byte](l.sealed), convert[[]byte](l.opened),
			l.noNetwork, os.Geteuid(), os.Getegid(), abi,
		}, rules)
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h helper) start(l launch) (int, error) {
	return h.ask(startRequest{[]byte(l.path), []byte(l.dir), convert[[]byte](l.args), convert[[]byte](l.env), l.brand}, l.files[:]...)
}

// alive is false once a command has killed the helper.
func (h helper) alive() bool {
	events, _ := unix.Poll([]unix.PollFd{{Fd: int32(h.socket.Fd()), Events: unix.POLLIN}}, 0)
	return events == 0
}

func (h helper) close() { h.socket.Close() }

func (h helper) ask(request any, files ...*os.File) (int, error) {
	var r reply
	err := send(h.socket, request, files...)
	if err == nil {
		_, err = receive(h.socket, &r)
	}
	if err == nil && r.Error != "" {
		err = errors.New(r.Error)
	}
	return r.PID, err
}

// ServeIfHelper never returns in a process that the sandbox started as its
// helper. A program that confines commands must call it first of all.
func ServeIfHelper() {
	if len(os.Args) != 2 || os.Args[1] != helperFlag {
		return
	}
	runtime.LockOSThread()
	cadre := os.Stdin
	answer := func(pid int, err error) {
		r := reply{PID: pid}
		if err != nil {
			r.Error = err.Error()
		}
		_ = send(cadre, r) // if cadre is gone, the next receive says so
	}
	var setup setupRequest
	files, err := receive(cadre, &setup)
	if err == nil {
		err = setup.apply(files[0])
	}
	answer(0, err)
	for err == nil {
		var r startRequest
		if files, err = receive(cadre, &r); err == nil {
			answer(r.start(files))
		}
	}
	os.Exit(0)
}

func (r setupRequest) apply(rules *os.File) error {
	defer rules.Close()
	if r.UID != 0 {
		// cadre cannot write these for a child: it has closed its own files in /proc, and a fork inherits that.
		err := cmp.Or(os.WriteFile("/proc/self/setgroups", []byte("deny"), 0),
			os.WriteFile("/proc/self/uid_map", fmt.Appendf(nil, "%d %[1]d 1", r.UID), 0),
			os.WriteFile("/proc/self/gid_map", fmt.Appendf(nil, "%d %[1]d 1", r.GID), 0))
		if err != nil {
			return fmt.Errorf("entering a user namespace: %w", err)
		}
	}
	if err := guardSelf(nil); err != nil {
		return err
	}
	paths := func(texts [][]byte) []string { return mountable(convert[string](texts)) }
	zones := layout{sealed: paths(r.Sealed), opened: paths(r.Opened)}.zones(paths(r.Covered))
	if err := mountCovers(zones, paths(r.Pinned)); err != nil {
		return err
	}
	if err := restrictThread(layout{noNetwork: r.NoNetwork}, rules, r.ABI); err != nil {
		return err
	}
	return installFilter(namespaceFilter())
}

func (r startRequest) start(files []*os.File) (int, error) {
	for _, f := range files {
		defer f.Close()
	}
	l := launch{path: string(r.Path), dir: string(r.Dir), args: convert[string](r.Args), env: convert[string](r.Env), files: [3]*os.File(files), brand: r.Brand}
	return forkExecWith(l, &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_PARENT})
}

// send writes one byte that carries the files, and then the message.
func send(socket *os.File, message any, files ...*os.File) error {
	var fds []int
	for _, f := range files {
		fds = append(fds, int(f.Fd()))
	}
	body, err := json.Marshal(message)
	if err == nil {
		err = unix.Sendmsg(int(socket.Fd()), []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
	}
	if err == nil {
		_, err = socket.Write(body)
	}
	return err
}

// receive cannot read past its message, since the two sides take turns.
func receive(socket *os.File, message any) ([]*os.File, error) {
	control := make([]byte, unix.CmsgSpace(3*4))
	_, n, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	var files []*os.File
	if rights, _ := unix.ParseSocketControlMessage(control[:n]); len(rights) > 0 {
		fds, _ := unix.ParseUnixRights(&rights[0])
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), ""))
		}
	}
	return files, json.NewDecoder(socket).Decode(message)
}

func convert[To, From string | []byte](texts []From) []To {
	converted := make([]To, len(texts))
	for i, text := range texts {
		converted[i] = To(text)
	}
	return converted
}
