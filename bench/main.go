//go:build linux

// Bench times the built binary against a scripted model, and prints Markdown tables.
// Run it from the top of the repository: go run ./bench
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
)

type options struct {
	only, binary, claude, peers string
	tiny                        bool
	// source is the module that is built, and pages is the copy of it whose documents are rewritten.
	source, pages string
}

func main() {
	o := options{source: ".", pages: "."}
	flag.StringVar(&o.only, "only", "", "run the workloads whose names match `REGEXP`")
	flag.StringVar(&o.binary, "cadre", "", "time this `BINARY`, and build none")
	flag.StringVar(&o.claude, "claude", "", "time the screen beside this `BINARY` of Claude Code")
	flag.StringVar(&o.peers, "publish", "", "rewrite the figures in the documents, given a `FILE` with peerbench's table; with -only, just the peers' figures")
	flag.BoolVar(&o.tiny, "tiny", false, "use tiny sizes, to see that the workloads work")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o, os.Stdout, os.Stderr)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A bench is one run of the workloads.
type bench struct {
	options
	ctx      context.Context
	scratch  string
	picked   *regexp.Regexp
	progress io.Writer
	failures []error
}

func run(ctx context.Context, o options, tables, progress io.Writer) error {
	b := &bench{options: o, ctx: ctx, progress: progress}
	b.attempt("setting up", func() {
		b.picked = must(regexp.Compile(o.only))
		if o.peers != "" {
			b.publishPeers(readPeers(o.peers))
		}
		b.scratch = must(os.MkdirTemp("", "cadre-bench"))
		defer os.RemoveAll(b.scratch)
		if b.binary == "" {
			b.binary = filepath.Join(b.scratch, "cadre")
			b.goTool("build", "-o", b.binary, "./cmd/cadre")
		}
		b.binary = must(filepath.Abs(b.binary))
		for _, section := range []struct {
			name string
			make func() table
		}{{"commands", b.commandTable}, {"scale", b.scaleTable}, {"details", b.detailTable}, {"cache", b.cacheTable}} {
			t := section.make()
			if check(ctx.Err()); len(t) > 1 {
				fmt.Fprintln(tables, t)
			}
			if o.peers != "" && o.only == "" {
				b.rewrite(performancePage, section.name, t.String())
			}
		}
		if o.peers != "" && o.only == "" {
			b.rewrite(performancePage, "machine", b.machine())
		}
	})
	return errors.Join(b.failures...)
}

func (b *bench) goTool(args ...string) string {
	command := exec.CommandContext(b.ctx, "go", args...)
	command.Dir, command.Env = b.source, append(os.Environ(), "CGO_ENABLED=0")
	return output(command)
}

func output(command *exec.Cmd) string {
	text, err := command.CombinedOutput()
	if err != nil {
		fail("%s: %v\n%s", command, err, text)
	}
	return string(text)
}

// A failure ends a workload as Fatal ends a test: it unwinds to attempt, and the other workloads go on.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) attempt(name string, work func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			f, expected := cause.(failure)
			if !expected {
				panic(cause)
			}
			b.failures = append(b.failures, fmt.Errorf("%s: %w", name, f.error))
		}
	}()
	if b.ctx.Err() != nil {
		return false
	}
	work()
	return true
}
