package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/train"
)

// Progress that cannot be shown must not fail a run, so this file ignores its errors.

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

func barOptions(terminal io.Writer) []progressbar.Option {
	return []progressbar.Option{
		progressbar.OptionSetWriter(terminal),
		progressbar.OptionShowCount(),
		progressbar.OptionFullWidth(),
		progressbar.OptionThrottle(redrawInterval),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	}
}

func newMeter(size int64, terminal io.Writer) *meter {
	return &meter{bar: progressbar.NewOptions64(size, append(barOptions(terminal), progressbar.OptionShowBytes(true))...), start: time.Now()}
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
		_ = m.bar.Set64(m.count)
	}
	return len(p), nil
}

// Close erases the bar.
func (m *meter) Close() error {
	_ = m.bar.Finish()
	return nil
}

// showLines draws a bar that counts the lines of in. Texts take far longer to run than to read, so bytes would not tell.
func showLines(in *input, terminal io.Writer) (advance func(line int), erase func()) {
	bar := progressbar.NewOptions(countLines(in), append(barOptions(terminal),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString("lines"), progressbar.OptionSetRenderBlankState(true))...)
	return func(line int) { _ = bar.Set(line) }, func() { _ = bar.Finish() }
}

// countLines reads a regular file once more. For any other it returns -1, which makes a bar a spinner.
func countLines(in *input) int {
	file, ok := in.Reader.(io.ReaderAt)
	if !ok || in.stat == nil {
		return -1
	}
	count, buffer := 1, make([]byte, 1<<20)
	for at := int64(0); ; {
		n, err := file.ReadAt(buffer, at)
		if count, at = count+bytes.Count(buffer[:n], []byte("\n")), at+int64(n); err != nil {
			return count
		}
	}
}

// caseProgress shows a bar on a terminal and a line for each case in a log.
func caseProgress(w io.Writer) (show func(done, total int, name string), erase func()) {
	if !cli.IsTerminal(w) {
		return func(done, total int, name string) {
			_, _ = fmt.Fprintf(w, "[%d/%d] %s\n", done+1, total, cli.Printable(name))
		}, func() {}
	}
	bar := progressbar.NewOptions(1,
		progressbar.OptionSetWriter(w),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false), // cases differ too much in length
		progressbar.OptionShowDescriptionAtLineEnd(),
		progressbar.OptionClearOnFinish(),
	)
	return func(done, total int, name string) {
		bar.ChangeMax(total)
		_ = bar.Set(done)
		bar.Describe(cli.Printable(name))
	}, func() { _ = bar.Finish() }
}

// showDownload names a file and, on a terminal, draws a bar while it comes.
func showDownload(name string, size int64, w io.Writer) io.WriteCloser {
	_, _ = fmt.Fprintln(w, "Fetching", name)
	if size == 0 || !cli.IsTerminal(w) {
		w, size = io.Discard, -1
	}
	return newMeter(size, w)
}

// showTraining returns a report that keeps one line of a terminal up to date, until erase is called.
func showTraining(terminal io.Writer) (report func(train.Progress), erase func()) {
	var drawn time.Time
	width := 0
	draw := func(line string) {
		width = max(width, len(line))
		_, _ = fmt.Fprintf(terminal, "\r%-*s\r", width, line)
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
