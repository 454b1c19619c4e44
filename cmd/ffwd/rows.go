package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Rows are values of a model's inputs or outputs.
type rows[T dot.Float] struct {
	*batch.Rows[T]
	source rowSource[T] // nil for outputs
}

func newRows[T dot.Float](source rowSource[T], opts table.Options) *rows[T] {
	return &rows[T]{batch.NewRows[T](opts.Fields, len(opts.Keep)), source}
}

// readAll reads a whole table or array of a model's inputs, and the columns to keep as text.
func readAll[T dot.Float](in *input, flags tableFlags, model *forward.Network[T], keep ...string) (*rows[T], error) {
	opts := inputOptions(flags, model)
	opts.Keep = keep
	source, err := readRows[T](in, opts)
	if err != nil {
		return nil, err
	}
	all := newRows(source, opts)
	for err == nil {
		err = all.readMore(batchRows(model))
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	source.finish()
	return all, nil
}

// batchRows is enough rows to run at full speed. It is also few enough to take
// little memory however wide the model, and for threads to share a slow one.
// With open axes, it counts steps.
func batchRows[T dot.Float](model *forward.Network[T]) int {
	const most, maxValues, maxFLOPs = 4096, 1 << 19, 1 << 28
	fewestAtFullSpeed := 64
	if _, isOpen := firstOpen(model.Signature().Inputs); isOpen {
		fewestAtFullSpeed = 512
	}
	flops := int64(1)
	for _, step := range model.Operations() {
		flops += int64(step.FLOPs)
	}
	return max(1, min(most, maxValues/(model.Inputs()+model.Outputs()), max(fewestAtFullSpeed, int(maxFLOPs/flops))))
}

// readMore appends up to limit rows. After the last it returns io.EOF.
func (r *rows[T]) readMore(limit int) error {
	decode, err := r.source.next(limit)
	if err != nil {
		return err
	}
	return decode(r.Rows)
}

// readBatch replaces the rows with up to limit more. There are none only at the end.
func (r *rows[T]) readBatch(limit int) (err error) {
	for r.Resize(0); r.Count == 0 && err == nil; {
		err = r.readMore(limit)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readUpTo replaces the rows with the next count, or as many as are left.
func (r *rows[T]) readUpTo(count int) (err error) {
	for r.Resize(0); r.Count < count && err == nil; {
		err = r.readMore(count - r.Count)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// locate turns a model's complaint about one of the rows into one about its place in the file.
func (r *rows[T]) locate(err error) error {
	fault, ok := errors.AsType[*forward.RowError](err)
	if !ok {
		return err
	}
	return r.explain(r.Lines[fault.Row], fault)
}

func (r *rows[T]) explain(line int, fault *forward.RowError) error {
	if i := slices.IndexFunc(r.Fields, func(f batch.Values[T]) bool { return f.Name == fault.Field }); i >= 0 {
		return fmt.Errorf("%s: %s %s", r.source.place(line, category.Place{Field: i, Column: fault.Column}), fault.Value, fault.Problem)
	}
	return fmt.Errorf("%s: %s %s", r.source.place(line, wholeRow), fault.Value, fault.Problem)
}

// A predictor holds a model's results for one batch after another.
type predictor[T dot.Float] struct {
	model  *forward.Network[T]
	out    *rows[T]
	labels []string // of a classifier
}

func newPredictor[T dot.Float](model *forward.Network[T]) *predictor[T] {
	return &predictor[T]{model: model, out: &rows[T]{Rows: batch.NewOutputs(model)}}
}

// predict runs the model. After an error, it has the results for the rows before the faulty one.
func (p *predictor[T]) predict(in *rows[T]) error {
	err := p.out.Run(p.model, in.Rows)
	if fault, ok := errors.AsType[*forward.RowError](err); ok {
		err = in.locate(err)
		in.Resize(fault.Row)
		return cmp.Or(p.predict(in), err)
	} else if err != nil {
		p.out.Resize(0)
	}
	return err
}

// label returns a classifier's label for each row of the results, and nil for any other model.
func (p *predictor[T]) label() []string {
	p.labels = p.labels[:0]
	scores, ok := p.model.ScoreField()
	if !ok {
		return nil
	}
	field := p.out.Fields[slices.IndexFunc(p.out.Fields, func(f batch.Values[T]) bool { return f.Offset == scores.Offset })]
	for row := range slices.Chunk(field.Floats, field.Width) {
		p.labels = append(p.labels, p.model.LabelOf(row))
	}
	return p.labels
}
