package main

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/fastforward/fastforward/train"
)

const redrawInterval = 100 * time.Millisecond

// showProgress draws a bar on terminal as in is read, until erase is called.
func showProgress(in *input, terminal io.Writer) (erase func()) {
	size := int64(-1) // a spinner
	if in.stat != nil && in.stat.Size() > 0 {
		size = in.stat.Size()
	}
	m := newMeter(size, terminal)
	in.Reader = io.TeeReader(in.Reader, m)
	return func() { _ = m.Close() }
}

func newMeter(size int64, terminal io.Writer) *meter {
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionFullWidth(),
		progressbar.OptionThrottle(redrawInterval),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)
	return &meter{bar: bar, start: time.Now()}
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

// Close erases the bar.
func (m *meter) Close() error {
	_ = m.bar.Finish()
	return nil
}

// showTraining returns a report that keeps one line of a terminal up to date, until erase is called.
func showTraining(terminal io.Writer) (report func(train.Progress), erase func()) {
	var drawn time.Time
	width := 0
	draw := func(line string) {
		width = max(width, len(line))
		_, _ = fmt.Fprintf(terminal, "\r%-*s\r", width, line) // a line that cannot be drawn must not fail the run
	}
	report = func(p train.Progress) {
		if time.Since(drawn) < redrawInterval {
			return
		}
		line := fmt.Sprintf("Epoch %d, %3.0f%%: loss %.4g", p.Number, 100*float64(p.Done)/float64(p.Total), p.Loss)
		if !math.IsNaN(p.ValidationLoss) {
			line += fmt.Sprintf(", validation %.4g", p.ValidationLoss)
		}
		drawn = time.Now()
		draw(line)
	}
	return report, func() { draw("") }
}
