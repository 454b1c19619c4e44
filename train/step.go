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
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
)

// ErrDiverged means that the loss or a gradient has grown too large for the network's type, or is NaN.
var ErrDiverged = errors.New("training has diverged: lower the learning rate, or scale the inputs and targets")

// minSharedWork is the fewest multiply-adds for which waking another thread pays.
const minSharedWork = 2 << 20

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
	defer func() {
		t.table.release()
		for i := range t.inputs {
			t.inputs[i].floats = nil
		}
	}()
	if err := bind(); err != nil {
		return 0, err
	}
	return work()
}

// step trains on some rows of the table, or on all if rows is nil.
func (t *Trainer[T]) step(rows []int) (T, error) {
	loss, count, err := t.run(rows)
	if err != nil {
		return 0, err
	}
	threads := int(min(int64(t.weights)*int64(count)/minSharedWork, int64(t.team.Size())))
	t.team.Stay(true)
	defer t.team.Stay(false)
	t.team.Share((*prepareJob[T])(t), len(t.operands), threads)
	if slices.ContainsFunc(t.tensors, func(x *tensor[T]) bool { return !(x.bound() < largestSquare[T]()) }) {
		return 0, t.blame(rows)
	}
	t.steps++
	terms := float64(count) * float64(t.loss.terms(t.table.want().Width))
	t.update = rounded[T](t.optimizer.update(t.steps, t.rateFactor, losses[t.loss].factor/terms))
	t.team.Share((*descendJob[T])(t), len(t.tasks), threads)
	t.team.Share((*spreadJob[T])(t), len(t.tensors), threads)
	return loss, nil
}

// largestSquare is the most that the square of a gradient may be, for Adam to hold it.
func largestSquare[T dot.Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return math.MaxFloat32 / 4
	}
	return math.MaxFloat64 / 4
}

// run computes the loss of a batch and the terms of its gradients, and counts its rows.
func (t *Trainer[T]) run(rows []int) (loss T, count int, err error) {
	t.table.take(rows)
	for i := range t.inputs {
		t.inputs[i].borrow(t.table.batch[i])
	}
	want, width := t.inputs[len(t.inputs)-1].floats, t.table.want().Width
	count = len(want) / width
	if t.loss != SquaredError {
		if i := slices.IndexFunc(want, func(p T) bool { return !(p >= 0 && p <= 1) }); i >= 0 {
			return 0, 0, t.badValue(len(t.inputs)-1, i, rows, "is not a probability from 0 to 1")
		}
	}
	ports := t.pass.Structure().Outputs
	for i := range t.outputs {
		t.results[i] = t.outputs[i].reserve(&ports[i], count)
	}
	if err := t.pass.RunFields(t.results, t.table.batch); err != nil {
		if bad, ok := errors.AsType[*network.RowError](err); ok {
			bad.Row = callerRow(rows, bad.Row)
		}
		return 0, 0, err
	}
	t.sums.Reduce(kernel.Sum, t.mean[:], t.outputs[0].floats, len(want), T(count*t.loss.terms(width)))
	if !graph.IsFinite(t.mean[0]) {
		return 0, 0, t.blame(rows)
	}
	return t.mean[0], count, nil
}

// blame finds why a batch gave numbers that are not finite.
func (t *Trainer[T]) blame(rows []int) error {
	for i, f := range t.table.fields {
		isBad := func(x T) bool { return math.IsInf(float64(x), 0) || !f.FillsGaps && !graph.IsFinite(x) }
		if at := slices.IndexFunc(t.inputs[i].floats, isBad); at >= 0 && f.needed {
			return t.badValue(i, at, rows, "is not a number to train on")
		}
	}
	return ErrDiverged
}

func (t *Trainer[T]) badValue(input, at int, rows []int, problem string) error {
	f := &t.table.fields[input]
	return &forward.RowError{
		Row: callerRow(rows, at/f.Width), Field: f.Name, Column: at % f.Width, Value: fmt.Sprint(t.inputs[input].floats[at]), Problem: problem,
	}
}
