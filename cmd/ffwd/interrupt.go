package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

var errInterrupted = errors.New("interrupted")

// interruptible returns at an interrupt, so that its caller can clean up.
// A read from a pipe cannot be cancelled, so work may be left behind.
func interruptible(work func() error) error {
	interrupts := catchInterrupts()
	defer signal.Stop(interrupts)
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-interrupts:
		return errInterrupted
	case err := <-done:
		// Ctrl-C also stops the program that feeds a pipe, which looks like the
		// end of the input. Stop waits for any signal that is on its way.
		if signal.Stop(interrupts); len(interrupts) > 0 {
			return errInterrupted
		}
		return err
	}
}

func catchInterrupts() chan os.Signal {
	interrupts := make(chan os.Signal, 1)
	// Asking for an ignored signal would undo nohup.
	signal.Notify(interrupts, slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}, signal.Ignored)...)
	return interrupts
}

// untilInterrupt returns a context that an interrupt ends, with errInterrupted as its cause.
// Later ones are ignored until stop is called.
func untilInterrupt() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	interrupts := catchInterrupts()
	go func() {
		select {
		case <-interrupts:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(interrupts)
		cancel(nil)
	}
}
