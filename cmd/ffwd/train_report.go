package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/fastforward/fastforward/internal/table"
	"github.com/fastforward/fastforward/train"
)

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

func (l *lesson[T]) lossName() string {
	if l.loss == train.SquaredError {
		return "squared error ÷ variance"
	}
	return l.loss.String()
}

// summarize says what was done, and last how well the model does on the rows held out.
func (l *lesson[T]) summarize(h train.History) (*listing, error) {
	got, err := l.predictions()
	if err != nil {
		return nil, err
	}
	var s listing
	s.addf("Rows\t%d to train on, %d held out", l.rows()-len(h.HeldOut), len(h.HeldOut))
	if h.Best == 0 {
		s.addf("Epochs\t%d, none better than the start, whose weights were kept", len(h.Epochs))
	} else {
		s.addf("Epochs\t%d, of which number %d was kept", len(h.Epochs), h.Best)
	}
	title, judged := "Validation", h.HeldOut
	if judged == nil {
		title = "Training"
		for r := range l.rows() {
			judged = append(judged, r)
		}
	}
	if l.loss != train.SquaredError {
		s.addf("%s\taccuracy %.2f%%", title, 100*l.accuracy(got, judged))
		return &s, nil
	}
	for i, name := range l.names {
		var squares float64
		var want []T
		for _, r := range judged {
			at := r*l.width + i
			squares, want = squares+math.Pow(float64(got[at]-l.want[at]), 2), append(want, l.want[at])
		}
		rms, fit := math.Sqrt(squares/float64(len(judged))), ""
		if _, deviation := moments(want, 1); deviation > 0 {
			fit = fmt.Sprintf(", R² %.4f", 1-(rms/deviation)*(rms/deviation))
		}
		s.addf("%s\t%s: root mean square error %.5g%s", title, printable(name), rms, fit)
	}
	return &s, nil
}

// predictions returns the model's outputs in the form of the target.
func (l *lesson[T]) predictions() ([]T, error) {
	out := &rows[T]{Rows: newOutputs(l.model)}
	out.Resize(l.rows())
	if err := l.model.RunFields(out.data(), l.in); err != nil {
		return nil, l.locate(err)
	}
	got, offset := make([]T, len(l.want)), 0
	for _, field := range scoredFields(l.model) {
		values := out.Fields[slices.IndexFunc(out.Fields, func(f table.Values[T]) bool { return f.Offset == field.Offset })].Floats
		for r := range l.rows() {
			copy(got[r*l.width+offset:][:field.Width], values[r*field.Width:])
		}
		offset += field.Width
	}
	return got, nil
}

// accuracy returns the share of right classes or, of yes-or-no outputs, right answers.
func (l *lesson[T]) accuracy(got []T, judged []int) float64 {
	var threshold T // for logits
	if slices.Min(got) >= 0 && slices.Max(got) <= 1 {
		threshold = 0.5
	}
	right := 0.0
	for _, r := range judged {
		scores, want := got[r*l.width:][:l.width], l.want[r*l.width:]
		for i, score := range scores {
			switch {
			case l.loss == train.BinaryCrossEntropy && (score > threshold) == (want[i] > 0.5):
				right += 1 / float64(l.width)
			case l.loss == train.CrossEntropy && want[i] == 1 && slices.Index(scores, slices.Max(scores)) == i:
				right++
			}
		}
	}
	return right / float64(len(judged))
}
