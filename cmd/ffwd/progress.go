package main

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// showProgress draws a bar on terminal as in is read, until erase is called.
func showProgress(in *input, terminal io.Writer) (erase func()) {
	size := int64(-1) // a spinner
	if in.stat != nil && in.stat.Size() > 0 {
		size = in.stat.Size()
	}
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionFullWidth(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)
	in.Reader = io.TeeReader(in.Reader, meter{bar})
	return func() { _ = bar.Finish() }
}

// A meter counts bytes. A bar that cannot be drawn must not fail the run.
type meter struct{ bar *progressbar.ProgressBar }

func (m meter) Write(p []byte) (int, error) {
	_ = m.bar.Add(len(p))
	return len(p), nil
}
