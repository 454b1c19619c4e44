package train

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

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

// StepFields is [Trainer.Step] for inputs as [forward.Network.RunFields] takes them. If the
// outputs have an open axis, want has a row for each step, and the loss is a mean over the steps.
func (t *Trainer[T]) StepFields(in []forward.Data, want []T) (loss T, err error) {
	return t.with(func() error { return t.table.bindFields(t.pass, in, want) }, func() (T, error) { return t.step(nil) })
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
	t.team.Begin()
	defer t.team.End()
	loss, err := t.gradients(rows)
	if err != nil || t.wanted() == 0 {
		return 0, err
	}
	t.steps, t.updated = t.steps+1, true
	terms := float64(t.wanted()) * float64(t.loss.terms(t.table.want().Width))
	t.update = rounded[T](t.optimizer.update(t.steps, t.rateFactor, losses[t.loss].factor/terms))
	t.team.Share((*descendJob[T])(t), len(t.tasks), t.threads())
	t.team.Share((*copyJob[T])(t), len(t.tensors), t.threads())
	return loss, nil
}

// gradients is [Trainer.run] that also makes sure that a step can follow.
func (t *Trainer[T]) gradients(rows []int) (T, error) {
	loss, err := t.run(rows)
	if err == nil && slices.ContainsFunc(t.tensors, func(x *tensor[T]) bool { return !(x.bound() < largestSquare[T]()) }) {
		return 0, t.blame(rows)
	}
	return loss, err
}

// largestSquare is the most that the square of a gradient may be, for Adam to hold it.
func largestSquare[T dot.Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return math.MaxFloat32 / 4
	}
	return math.MaxFloat64 / 4
}
