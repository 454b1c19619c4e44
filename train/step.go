package train

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
)

// ErrDiverged means that the loss or a gradient has grown too large for the network's type, or is NaN.
var ErrDiverged = errors.New("training has diverged: lower the learning rate, or scale the inputs and targets")

// Step improves the weights once, from a batch of rows, and returns the loss
// that the batch had before. It does not allocate in steady use.
//
// in holds rows as [forward.Network.Run] takes them. For each, want holds the
// outputs that are floats or, of a classifier, its scores alone.
//
// After an error the weights are as they were. Bad data, such as NaN in an input
// whose gaps the network does not fill, gives a [*forward.RowError].
func (t *Trainer[T]) Step(in, want []T) (loss T, err error) {
	return t.with(func() error { return t.table.bindRows(in, want) }, func() (T, error) { return t.step(nil) })
}

// StepFields is [Trainer.Step] for inputs as [forward.Network.RunFields] takes them.
func (t *Trainer[T]) StepFields(in []forward.Data, want []T) (loss T, err error) {
	return t.with(func() error { return t.table.bindFields(in, want) }, func() (T, error) { return t.step(nil) })
}

// with does some work while the table holds the caller's slices.
func (t *Trainer[T]) with(bind func() error, work func() (T, error)) (T, error) {
	if err := t.check(); err != nil {
		return 0, err
	}
	if t.table.isBound() {
		return 0, errors.New("the trainer is in the middle of another call")
	}
	defer t.table.release()
	if err := bind(); err != nil {
		return 0, err
	}
	return work()
}

// step trains on some rows of the table, or on all if rows is nil.
func (t *Trainer[T]) step(rows []int) (T, error) {
	t.team.Stay(true)
	defer t.team.Stay(false)
	loss, err := t.run(rows)
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(t.tensors, func(x *tensor[T]) bool { return !(x.bound() < largestSquare[T]()) }) {
		return 0, t.blame(rows)
	}
	t.steps++
	terms := float64(t.rows) * float64(t.loss.terms(t.table.want().Width))
	t.update = rounded[T](t.optimizer.update(t.steps, t.rateFactor, losses[t.loss].factor/terms))
	t.team.Share((*descendJob[T])(t), len(t.tasks), t.threads())
	t.team.Share((*spreadJob[T])(t), len(t.tensors), t.threads())
	return loss, nil
}

// largestSquare is the most that the square of a gradient may be, for Adam to hold it.
func largestSquare[T dot.Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return math.MaxFloat32 / 4
	}
	return math.MaxFloat64 / 4
}

// blame finds why a batch gave numbers that are not finite.
func (t *Trainer[T]) blame(rows []int) error {
	for i := range t.table.fields {
		f := &t.table.fields[i]
		isBad := func(x T) bool { return math.IsInf(float64(x), 0) || !f.FillsGaps && !graph.IsFinite(x) }
		if at := slices.IndexFunc(f.batch.floats, isBad); at >= 0 && f.needed {
			return badValue(f, at, rows, "is not a number to train on")
		}
	}
	return ErrDiverged
}

func badValue[T dot.Float](f *field[T], at int, rows []int, problem string) error {
	return &forward.RowError{
		Row: callerRow(rows, at/f.Width), Field: f.Name, Column: at % f.Width, Value: fmt.Sprint(f.batch.floats[at]), Problem: problem,
	}
}
