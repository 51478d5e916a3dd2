//go:build unix

package console

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func notifyResize(resized chan os.Signal) { signal.Notify(resized, syscall.SIGWINCH) }

// Suspend stops the job, as Ctrl+Z would outside raw mode, and returns when it goes on.
func (c *Console) Suspend() error {
	return c.Lend(func() {
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, syscall.SIGCONT)
		defer signal.Stop(continued)
		_ = syscall.Kill(0, syscall.SIGTSTP)
		select {
		case <-continued:
		case <-time.After(time.Second): // with no shell to return to, the kernel drops the signal
		}
	})
}
