package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

// A Lesson is a model, and the rows that it is to learn from.
type Lesson[T dot.Float] struct {
	options Options
	isNew   bool
	model   *forward.Network[T]
	columns []reading

	in *batch.Rows[T]
	target[T]
	files   []file // that the rows come from, in order
	skipped int    // rows without a target

	heldOut []int
	repeats string // why rows held out may equal training rows, if they may
	before  []T    // what the model gave for the judged rows before it was fine-tuned
}

// A file is the source of a lesson's rows up to an end.
type file struct {
	end     int
	explain func(line int, fault *forward.RowError) error
}

// Examples are a file that has been read for a model.
type Examples[T dot.Float] struct {
	Text    *table.Text
	Targets []string // among the columns of Text

	Inputs  *batch.Rows[T]
	Columns []string // that the inputs come from
	// Explain turns the model's complaint about a row into one about a place in the file.
	Explain func(line int, fault *forward.RowError) error
}

// New makes an untrained model to suit a table.
func New(text *table.Text, o Options, warn func([]string), opts ...forward.Option) (*Lesson[float32], error) {
	l := &Lesson[float32]{options: o, isNew: true}
	targets, err := l.prepare(text, o.Target, 2)
	if err == nil {
		l.target, err = newTarget(text, targets, o.Task)
	}
	if err != nil {
		return nil, err
	}
	var features []feature
	if features, l.columns, err = o.readFeatures(text, targets, warn); err != nil {
		return nil, err
	}
	if l.model, err = o.newModel(features, l.target, opts); err != nil {
		return nil, err
	}
	l.in = batch.NewRows[float32](l.model.Signature().Inputs, 0)
	for i, f := range features {
		l.in.Fields[i].Floats, l.in.Fields[i].Texts = f.numbers, f.cells
	}
	for row := range text.Rows() {
		l.in.Count, l.in.Lines = row+1, append(l.in.Lines, text.Line(row))
	}
	l.files = []file{{l.in.Count, func(line int, fault *forward.RowError) error {
		return fmt.Errorf("line %d: %s %s", line, fault.Value, fault.Problem)
	}}}
	l.split()
	return l, nil
}

// Further takes rows for a model that exists.
func Further[T dot.Float](model *forward.Network[T], e Examples[T], o Options) (*Lesson[T], error) {
	l := &Lesson[T]{model: model, options: o, in: batch.NewRows[T](model.Signature().Inputs, 0)}
	targets, err := l.prepare(e.Text, e.Targets, 2)
	if err != nil {
		return nil, err
	}
	for _, column := range targets {
		if name := e.Text.Names[column]; slices.Contains(e.Columns, name) {
			return nil, cli.Usagef("the target %q is one of the model's inputs", name)
		}
	}
	if l.target, err = targetFor(model, e.Text, targets, o.Task); err != nil {
		return nil, err
	}
	l.columns = inputReadings(model.Signature().Inputs, e.Columns)
	l.addInputs(e)
	l.split()
	return l, nil
}

// HoldOut adds the rows to judge by, in place of a share of the others.
func (l *Lesson[T]) HoldOut(e Examples[T]) error {
	if _, err := l.prepare(e.Text, e.Targets, 1); err != nil {
		return err
	}
	first := l.rows()
	if err := l.read(e.Text); err != nil {
		return err
	}
	l.addInputs(e)
	l.holdOutFrom(first)
	return nil
}

// prepare finds the targets, and leaves the rows that are examples.
func (l *Lesson[T]) prepare(text *table.Text, names []string, fewestRows int) (targets []int, err error) {
	if targets, err = findColumns(text, names); err != nil {
		return nil, err
	}
	if err := checkTotals(text); err != nil {
		return nil, err
	}
	for _, column := range targets {
		rows, isMissing := text.Rows(), missingTarget(text, column)
		for row := 0; row < rows && !l.options.SkipMissingTarget; row++ {
			if isMissing(row) {
				return nil, fmt.Errorf("%s: the target is missing: pass --skip-missing-target to leave such rows out", text.Place(row, column))
			}
		}
		text.Delete(isMissing)
		l.skipped += rows - text.Rows()
	}
	if text.Rows() < fewestRows {
		return nil, errors.New("training needs at least 2 rows with a target, and validation 1")
	}
	return targets, nil
}

// addInputs appends the inputs on the lines that are left of the text.
func (l *Lesson[T]) addInputs(e Examples[T]) {
	for row := range e.Text.Rows() {
		at, _ := slices.BinarySearch(e.Inputs.Lines, e.Text.Line(row))
		l.in.Append(e.Inputs, at)
	}
	l.files = append(l.files, file{l.in.Count, e.Explain})
}

// locate explains a complaint about one of some rows or, if those are nil, of all.
func (l *Lesson[T]) locate(err error, rows []int) error {
	fault, ok := errors.AsType[*forward.RowError](err)
	if !ok {
		return err
	}
	row := fault.Row
	if rows != nil {
		row = rows[row]
	}
	return l.files[slices.IndexFunc(l.files, func(f file) bool { return row < f.end })].explain(l.in.Lines[row], fault)
}

// Model returns the network that Fit trains.
func (l *Lesson[T]) Model() *forward.Network[T] { return l.model }

// Fit leaves the model with the best weights, also when ctx ends.
func (l *Lesson[T]) Fit(ctx context.Context, progress func(train.Progress)) (train.History, error) {
	var opts []train.Option
	if layer := l.options.FreezeBefore; layer != nil {
		opts = append(opts, train.FreezeBefore(*layer))
	}
	if l.options.Balance {
		if l.loss == train.SquaredError {
			return train.History{}, cli.Usagef("--balance needs a target of classes")
		}
		opts = append(opts, train.ClassWeights(l.balancedWeights()...))
	}
	o, s := l.options.recipe(l.files[0].end, l.isNew)
	s.Progress, s.HeldOut = progress, l.heldOut
	pupil, in, want, err := l.pupil()
	if err != nil {
		return train.History{}, err
	}
	trainer, err := train.New(pupil, l.loss, o, opts...)
	if err == nil && !l.isNew {
		l.before, err = l.predict(l.judged())
	}
	if err != nil {
		return train.History{}, err
	}
	history, stopped := trainer.FitFields(ctx, in, want, s)
	if stopped != nil && !errors.Is(stopped, context.Canceled) {
		return history, l.locate(stopped, nil)
	}
	weights, err := trainer.Weights()
	if err == nil {
		err = l.model.SetWeights(weights)
	}
	return history, cmp.Or(err, stopped)
}

// balancedWeights makes each class, or yes and no, count alike in the training rows.
func (l *Lesson[T]) balancedWeights() []float64 {
	weights := l.means(l.training())
	for i, share := range weights {
		switch {
		case share == 0 || share == 1:
			weights[i] = 1
		case l.loss == train.CrossEntropy:
			weights[i] = 1 / (share * float64(l.width))
		default:
			weights[i] = (1 - share) / share
		}
	}
	return weights
}
