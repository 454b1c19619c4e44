package tabular

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A Job is a model, and the rows that it is to learn from.
type Job[T dot.Float] struct {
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

// A file is the source of a job's rows up to an end.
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
func New(text *table.Text, o Options, warn func([]string), opts ...forward.Option) (*Job[float32], error) {
	j := &Job[float32]{options: o, isNew: true}
	targets, err := j.prepare(text, o.Target, 2)
	if err == nil {
		j.target, err = newTarget(text, targets, o.Task)
	}
	if err != nil {
		return nil, err
	}
	var features []feature
	if features, j.columns, err = o.readFeatures(text, targets, warn); err != nil {
		return nil, err
	}
	if j.model, err = o.newModel(features, j.target, opts); err != nil {
		return nil, err
	}
	j.in = batch.NewRows[float32](j.model.Signature().Inputs, 0)
	for i, f := range features {
		j.in.Fields[i].Floats, j.in.Fields[i].Texts = f.numbers, f.cells
	}
	for row := range text.Rows() {
		j.in.Count, j.in.Lines = row+1, append(j.in.Lines, text.Line(row))
	}
	j.files = []file{{j.in.Count, func(line int, fault *forward.RowError) error {
		return fmt.Errorf("line %d: %s %s", line, fault.Value, fault.Problem)
	}}}
	j.split()
	return j, nil
}

// NewFineTuning makes a job that goes on training a model.
func NewFineTuning[T dot.Float](model *forward.Network[T], e Examples[T], o Options) (*Job[T], error) {
	j := &Job[T]{model: model, options: o, in: batch.NewRows[T](model.Signature().Inputs, 0)}
	targets, err := j.prepare(e.Text, e.Targets, 2)
	if err != nil {
		return nil, err
	}
	for _, column := range targets {
		if name := e.Text.Names[column]; slices.Contains(e.Columns, name) {
			return nil, cli.Usagef("the target %q is one of the model's inputs", name)
		}
	}
	if j.target, err = targetFor(model, e.Text, targets, o.Task); err != nil {
		return nil, err
	}
	j.columns = inputReadings(model.Signature().Inputs, e.Columns)
	j.addInputs(e)
	j.split()
	return j, nil
}

// HoldOut adds the rows to judge by, in place of a share of the others.
func (j *Job[T]) HoldOut(e Examples[T]) error {
	if _, err := j.prepare(e.Text, e.Targets, 1); err != nil {
		return err
	}
	first := j.rows()
	if err := j.read(e.Text); err != nil {
		return err
	}
	j.addInputs(e)
	j.holdOutFrom(first)
	return nil
}

// prepare finds the columns of the targets, and deletes or refuses the rows that lack one.
func (j *Job[T]) prepare(text *table.Text, names []string, fewestRows int) (targets []int, err error) {
	if targets, err = findColumns(text, names); err != nil {
		return nil, err
	}
	if err := checkTotals(text); err != nil {
		return nil, err
	}
	for _, column := range targets {
		rows, isMissing := text.Rows(), missingTarget(text, column)
		for row := 0; row < rows && !j.options.SkipMissingTarget; row++ {
			if isMissing(row) {
				return nil, fmt.Errorf("%s: the target is missing: pass --skip-missing-target to leave such rows out", text.Place(row, column))
			}
		}
		text.Delete(isMissing)
		j.skipped += rows - text.Rows()
	}
	if text.Rows() < fewestRows {
		return nil, errors.New("training needs at least 2 rows with a target, and validation 1")
	}
	return targets, nil
}

// addInputs appends the inputs of the rows that prepare has not deleted from e.Text.
func (j *Job[T]) addInputs(e Examples[T]) {
	for row := range e.Text.Rows() {
		at, _ := slices.BinarySearch(e.Inputs.Lines, e.Text.Line(row))
		j.in.Append(e.Inputs, at)
	}
	j.files = append(j.files, file{j.in.Count, e.Explain})
}

// locate explains a complaint about one of some rows or, if those are nil, of all.
func (j *Job[T]) locate(err error, rows []int) error {
	fault, ok := errors.AsType[*forward.RowError](err)
	if !ok {
		return err
	}
	row := fault.Row
	if rows != nil {
		row = rows[row]
	}
	return j.files[slices.IndexFunc(j.files, func(f file) bool { return row < f.end })].explain(j.in.Lines[row], fault)
}

// Model returns the network that Fit trains.
func (j *Job[T]) Model() *forward.Network[T] { return j.model }
