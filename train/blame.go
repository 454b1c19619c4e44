package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
)

// ErrDiverged means that the loss or a gradient has grown too large for the network's type, or is NaN.
// Where the learning rate cannot be the cause, an error that wraps it has another text.
var ErrDiverged = errors.New("training has diverged: lower the learning rate, or scale the inputs and targets")

// blame finds why a batch gave numbers that are not finite.
func (t *Trainer[T]) blame(rows []int) error {
	for i := range t.table.fields {
		f := &t.table.fields[i]
		isBad := func(x T) bool { return math.IsInf(float64(x), 0) || !f.FillsGaps && !graph.IsFinite(x) }
		if at := slices.IndexFunc(f.batch.floats, isBad); at >= 0 && f.needed {
			return badValue(f, at, rows, "is not a number to train on")
		}
	}
	want, shares := t.table.want(), t.outputs[0].floats
	at := slices.IndexFunc(shares, func(x T) bool { return !graph.IsFinite(x) })
	switch {
	case at >= 0 && t.loss != SquaredError && shares[at] > 0: // not NaN, so the logit is infinite, as a mask makes it
		return notTheRate{badValue(want, at, rows, "is wanted where the network rules that out, so the loss is infinite")}
	case t.updated:
		return ErrDiverged
	case at >= 0:
		return notTheRate{&forward.RowError{
			Row: callerRow(rows, want.batch.extent.rowOf(at/want.Width)), Value: "the loss", Problem: "is not finite before any step: the network gives NaN for this row, or its inputs or targets need scaling",
		}}
	}
	return notTheRate{errors.New("a gradient is not finite before any step: the network has an infinite slope, or its inputs or targets need scaling")}
}

// notTheRate is [ErrDiverged] without its advice.
type notTheRate struct{ cause error }

func (e notTheRate) Error() string { return e.cause.Error() }

func (e notTheRate) Unwrap() []error { return []error{e.cause, ErrDiverged} }

func badValue[T dot.Float](f *field[T], at int, rows []int, problem string) error {
	row := f.batch.extent.rowOf(at / f.Width)
	return &forward.RowError{
		Row: callerRow(rows, row), Field: f.Name, Column: at - f.batch.start(row), Value: fmt.Sprint(f.batch.floats[at]), Problem: problem,
	}
}
