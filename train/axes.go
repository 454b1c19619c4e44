package train

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// An extent says how many runs of a value's width each row has: one for each step of an
// axis, or for each pair of steps. Rows of 3 and 2 steps have the lengths 3, 2 and
// the starts 0, 3, 5. A nil extent has one run in every row.
type extent struct {
	axis, innerAxis string
	lengths         []int // the runs in each row
	starts          []int // the first run of each row, and the end of the last
}

// start returns the number of runs before a row.
func (e *extent) start(row int) int {
	if e == nil {
		return row
	}
	return e.starts[row]
}

// rowOf returns the row that has a run.
func (e *extent) rowOf(run int) int {
	if e == nil {
		return run
	}
	row, _ := slices.BinarySearch(e.starts, run+1)
	return row - 1
}

// sumLengths sets the starts.
func (e *extent) sumLengths() {
	e.starts = append(e.starts[:0], 0)
	for r, length := range e.lengths {
		e.starts = append(e.starts, e.starts[r]+length)
	}
}

// An inputAxis is an open axis of the inputs, in all of the caller's rows and in a batch of them.
type inputAxis struct {
	source, batch extent
	needed        bool // if not, its rows count as empty
}

// measure has the network check the caller's lengths. It returns the number of rows that they give, or 0.
func (t *table[T]) measure(pass *network.Network[T], in []forward.Data) (rows int, err error) {
	for _, a := range t.axes {
		if !a.needed {
			continue
		}
		if a.source.lengths, err = pass.AppendLengths(a.source.lengths[:0], a.source.axis, network.AsData(in)); err != nil {
			return 0, err
		}
		rows = len(a.source.lengths)
	}
	return rows, nil
}

// setRows gives every axis a length for each row.
func (t *table[T]) setRows(rows int) error {
	t.rows = rows
	for _, a := range t.axes {
		switch e := &a.source; {
		case !a.needed:
			e.lengths = append(e.lengths[:0], 0)
		case len(e.lengths) != 1 && len(e.lengths) != rows:
			return fmt.Errorf("the inputs have %d rows, but want has %d", len(e.lengths), rows)
		}
		for len(a.source.lengths) < rows {
			a.source.lengths = append(a.source.lengths, a.source.lengths[0])
		}
		a.source.sumLengths()
	}
	return nil
}

func (a *inputAxis) take(rows []int, count int) {
	a.batch.lengths = a.batch.lengths[:0]
	for r := range count {
		a.batch.lengths = append(a.batch.lengths, a.source.lengths[callerRow(rows, r)])
	}
	a.batch.sumLengths()
}

// extentOf returns the extent of an output of the backward pass, which it adds if need be.
func (t *Trainer[T]) extentOf(out graph.Field) *extent {
	if out.Axis == "" {
		return nil
	}
	for _, e := range t.extents {
		if e.axis == out.Axis && e.innerAxis == out.InnerAxis {
			return e
		}
	}
	t.extents = append(t.extents, &extent{axis: out.Axis, innerAxis: out.InnerAxis})
	return t.extents[len(t.extents)-1]
}

// measureOutputs sets the extents of the outputs for the batch at hand.
func (t *Trainer[T]) measureOutputs() (err error) {
	in := t.members[0].in
	defer clear(in)
	for _, e := range t.extents {
		t.table.block(in, 0, t.rows)
		if e.lengths, err = t.pass.AppendRowSizes(e.lengths[:0], e.axis, e.innerAxis, network.AsData(in)); err != nil {
			return err
		}
		e.sumLengths()
	}
	return nil
}
