package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/internal/atomicfile"
)

var errInterrupted = errors.New("interrupted")

// replaceFile is atomicfile.Replace that also cleans up after an interrupt.
func replaceFile(path string, write func(*os.File) error) error {
	return atomicfile.Replace(path, func(file *os.File) error {
		if regularFile(file) == nil {
			return write(file)
		}
		return interruptible(func() error {
			if err := write(file); err != nil {
				return err
			}
			return file.Sync() // the slow part, while interrupts are still caught
		})
	})
}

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

// reportSaved prints the report on a file that has been written. By then the work
// is done, and a failure would tell a script that the old file is still there.
func (c *console) reportSaved(path string, report *cli.Listing) {
	signal.Ignore(syscall.SIGPIPE)
	if err := report.Print(c.stdout); err != nil {
		c.warn(fmt.Sprintf("%s was written, but the report on it was not: %v", path, err))
	}
}
