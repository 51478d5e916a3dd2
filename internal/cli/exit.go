package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"cadre/internal/diag"
	"cadre/internal/engine"
	"cadre/internal/event"
)

// An exitCode is an error that has already been explained to the user.
type exitCode int

const (
	exitFailed      exitCode = 1
	exitUsage       exitCode = 2 // also a bad config or agent file
	exitLimit       exitCode = 3
	exitUnapproved  exitCode = 4
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// failed explains an error that is no fault of the command line.
func failed(err error) error {
	printError(err)
	return exitFailed
}

func exitFor(outcome engine.Outcome, isTeam bool) error {
	switch {
	case outcome.Status == event.Interrupted:
		return exitInterrupted
	// A team fails for want of an approval, where one agent goes on without it.
	case outcome.Unapproved && (isTeam || outcome.Status == event.Completed || errors.Is(outcome.Err, engine.ErrRefused)):
		return exitUnapproved
	case outcome.Status == event.Failed:
		return exitFailed
	case outcome.Status == event.Limit:
		return exitLimit
	}
	return nil
}

func exitForLint(found []diag.Diagnostic) error {
	if slices.ContainsFunc(found, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }) {
		return exitFailed
	}
	return nil
}

// untilSignal returns a context that a signal ends, for work that must wind up in good order.
func untilSignal() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), signals...)
}

// interruptible is untilSignal for agents at work. A second signal ends the process at once.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := untilSignal()
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
