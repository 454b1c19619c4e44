package tabular

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

func (j *Job[T]) lossName() string {
	if j.loss == train.SquaredError {
		return "squared error ÷ variance"
	}
	return j.loss.String()
}

// A Summary says what was done, and last how well the model does on the rows held out.
type Summary struct {
	cli.Listing
	Warnings []string // about a model that is not to be trusted
}

// An evaluation is the answers for the judged rows, row after row, in the form of the target.
type evaluation[T dot.Float] struct {
	title            string
	want, got        []T
	before, baseline []T // the first is nil for a new model
}

// Summarize compares the model with a baseline that ignores the inputs, and with what it was before.
func (j *Job[T]) Summarize(h train.History) (s *Summary, err error) {
	judged := j.judged()
	t := evaluation[T]{title: "Validation", before: j.before}
	if t.got, err = j.predict(judged); err != nil {
		return nil, err
	}
	if j.heldOut == nil {
		t.title = "Training"
	}
	means := j.means(j.training())
	for _, row := range judged {
		t.want = append(t.want, j.want[row*j.width:][:j.width]...)
		for _, mean := range means {
			t.baseline = append(t.baseline, T(mean))
		}
	}
	s = &Summary{}
	var figures []string
	if j.loss == train.SquaredError {
		figures = j.reportAmounts(s, t)
	} else {
		figures = j.reportClasses(s, t)
	}
	rows := fmt.Sprintf("%d to train on, %d held out", j.rows()-len(j.heldOut), len(j.heldOut))
	if j.repeats != "" {
		rows += " (" + j.repeats + ")"
	}
	if j.skipped > 0 {
		rows += fmt.Sprintf(", %d skipped for lack of a target", j.skipped)
	}
	s.Addf("Rows\t%s", rows)
	if h.Best == 0 {
		s.Addf("Epochs\t%d, none better than the start, whose weights were kept", len(h.Epochs))
	} else {
		s.Addf("Epochs\t%d, of which number %d was kept", len(h.Epochs), h.Best)
	}
	for _, figure := range figures {
		s.Addf("%s\t%s", t.title, figure)
	}
	return s, nil
}

// beside formats a figure with those to compare it with.
func (t evaluation[T]) beside(format string, figure func(answers []T) float64) string {
	text := fmt.Sprintf(format+" (baseline "+format, figure(t.got), figure(t.baseline))
	if t.before != nil {
		text += fmt.Sprintf(", before "+format, figure(t.before))
	}
	return text + ")"
}

// judge warns unless the model's errors are clearly below those of the baseline on the same rows.
func (s *Summary) judge(errors, baselineErrors []float64, baseline string) {
	gains := make([]float64, len(errors))
	for i := range gains {
		gains[i] = baselineErrors[i] - errors[i]
	}
	gain, deviation := moments(gains, 1)
	whole, _ := moments(baselineErrors, 1)
	switch {
	case !(gain > 1e-9*whole):
		s.Warnings = append(s.Warnings, "the model does not beat the baseline, which is "+baseline)
	case gain < whole/2 && gain < 2*deviation/math.Sqrt(float64(len(gains))): // a gain within two standard errors
		s.Warnings = append(s.Warnings, "the model does not beat the baseline by more than chance could on so few rows; the baseline is "+baseline)
	}
}

func (j *Job[T]) reportAmounts(s *Summary, t evaluation[T]) (figures []string) {
	for i, name := range j.names {
		squares := func(answers []T) (each []float64) {
			for at := i; at < len(answers); at += j.width {
				each = append(each, math.Pow(float64(answers[at])-float64(t.want[at]), 2))
			}
			return each
		}
		meanSquare := func(answers []T) float64 {
			mean, _ := moments(squares(answers), 1)
			return mean
		}
		figure := cli.Printable(name) + ": root mean square error " + t.beside("%.5g", func(answers []T) float64 { return math.Sqrt(meanSquare(answers)) })
		if _, deviation := moments(t.want[i:], j.width); deviation > 0 {
			figure += ", R² " + t.beside("%.4f", func(answers []T) float64 { return 1 - meanSquare(answers)/(deviation*deviation) })
		}
		figures = append(figures, figure)
		s.judge(squares(t.got), squares(t.baseline), fmt.Sprintf("always to answer the mean of %.40q", name))
	}
	return figures
}

// predict returns the model's answers for some rows.
func (j *Job[T]) predict(rows []int) ([]T, error) {
	in := batch.NewRows[T](j.model.Signature().Inputs, 0)
	for _, row := range rows {
		in.Append(j.in, row)
	}
	got, err := Predict(j.model, in)
	return got, j.locate(err, rows)
}

// Predict returns a model's outputs in the form of a target.
func Predict[T dot.Float](model *forward.Network[T], in *batch.Rows[T]) (got []T, err error) {
	out := batch.NewOutputs(model)
	if err := out.Run(model, in); err != nil {
		return nil, err
	}
	var scored []*batch.Values[T]
	for _, field := range scoredFields(model) {
		scored = append(scored, out.Field(field))
	}
	for r := range in.Count {
		for _, field := range scored {
			got = append(got, field.Floats[field.Start(r):field.Start(r+1)]...)
		}
	}
	return got, nil
}
