package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/internal/atomicfile"
)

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

// reportSaved prints the report on a file that has been written. By then the work
// is done, and a failure would tell a script that the old file is still there.
func (c *console) reportSaved(path string, report *cli.Listing) {
	signal.Ignore(syscall.SIGPIPE)
	if err := report.Print(c.stdout); err != nil {
		c.warn(fmt.Sprintf("%s was written, but the report on it was not: %v", path, err))
	}
}
