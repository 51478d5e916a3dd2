package tool

import "context"

// Await returns what work does, or the cause of ctx's end if that comes first. It is for
// work that takes no context, or may overlook it, and that is harmless if it runs on.
func Await[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err = <-done:
		return value, err
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
