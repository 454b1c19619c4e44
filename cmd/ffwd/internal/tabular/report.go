package tabular

import (
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

func (l *Lesson[T]) lossName() string {
	if l.loss == train.SquaredError {
		return "squared error ÷ variance"
	}
	return l.loss.String()
}

// Summarize says what was done, and last how well the model does on the rows held out.
func (l *Lesson[T]) Summarize(h train.History) (*cli.Listing, error) {
	got, err := Predict(l.model, l.in, l.rows())
	if err != nil {
		return nil, l.locate(err)
	}
	var s cli.Listing
	s.Addf("Rows\t%d to train on, %d held out", l.rows()-len(h.HeldOut), len(h.HeldOut))
	if h.Best == 0 {
		s.Addf("Epochs\t%d, none better than the start, whose weights were kept", len(h.Epochs))
	} else {
		s.Addf("Epochs\t%d, of which number %d was kept", len(h.Epochs), h.Best)
	}
	title, judged := "Validation", h.HeldOut
	if judged == nil {
		title = "Training"
		for r := range l.rows() {
			judged = append(judged, r)
		}
	}
	if l.loss != train.SquaredError {
		s.Addf("%s\taccuracy %.2f%%", title, 100*l.accuracy(got, judged))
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
		s.Addf("%s\t%s: root mean square error %.5g%s", title, cli.Printable(name), rms, fit)
	}
	return &s, nil
}

// accuracy returns the share of right classes or, of yes-or-no outputs, right answers.
func (l *Lesson[T]) accuracy(got []T, judged []int) float64 {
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

// Predict returns a model's outputs in the form of a target.
func Predict[T dot.Float](model *forward.Network[T], in []forward.Data, rows int) (got []T, err error) {
	out := batch.NewOutputs(model)
	out.Resize(rows)
	if err := model.RunFields(out.Data(), in); err != nil {
		return nil, err
	}
	var scored []batch.Values[T]
	for _, field := range scoredFields(model) {
		scored = append(scored, out.Fields[slices.IndexFunc(out.Fields, func(f batch.Values[T]) bool { return f.Offset == field.Offset })])
	}
	for r := range rows {
		for _, field := range scored {
			got = append(got, field.Floats[r*field.Width:][:field.Width]...)
		}
	}
	return got, nil
}
