package console

import "os"

// notifyResize has no signal to go by, so a new size shows with the next frame.
func notifyResize(chan os.Signal) {}

// Suspend does nothing, as Windows has no job control.
func (c *Console) Suspend() error { return nil }
