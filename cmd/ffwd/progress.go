package main

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

const redrawInterval = 100 * time.Millisecond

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
		progressbar.OptionThrottle(redrawInterval),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)
	m := &meter{bar: bar, start: time.Now()}
	in.Reader = io.TeeReader(in.Reader, m)
	return func() { _ = bar.Finish() }
}

// A meter counts bytes. It holds the bar back at first, so that a run as short
// as "ffwd run … | head" shows none.
type meter struct {
	bar   *progressbar.ProgressBar
	start time.Time
	count int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.count += int64(len(p))
	if time.Since(m.start) > redrawInterval {
		// A bar that cannot be drawn must not fail the run.
		_ = m.bar.Set64(m.count)
	}
	return len(p), nil
}
