package train

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
)

// Tuning. Neither affects a result.
const (
	// blockRows is the most rows that are run, and then prepared for the gradients while they are in a cache.
	blockRows = 132
	// minSharedFLOPs is the least work in the backward pass for which waking a thread pays.
	minSharedFLOPs = 6 << 20
)

func (t *Trainer[T]) threads() int {
	runs := t.rows
	for _, a := range t.table.axes {
		runs = max(runs, a.batch.start(t.rows))
	}
	return int(max(min(t.flops*int64(runs)/minSharedFLOPs, int64(min(t.team.Size(), t.rows))), 1))
}

// run computes the loss of some rows of the table, or of all if rows is nil, and the terms of its gradients.
func (t *Trainer[T]) run(rows []int) (loss T, err error) {
	t.rows = t.table.take(rows)
	want := t.table.want()
	if t.loss != SquaredError {
		if i := slices.IndexFunc(want.batch.floats, func(p T) bool { return p < 0 || p > 1 }); i >= 0 {
			return 0, badValue(want, i, rows, "is not a probability from 0 to 1")
		}
	}
	if err := t.measureOutputs(); err != nil {
		return 0, err
	}
	for i := range t.outputs {
		t.outputs[i].resize(t.outputs[i].kind, t.rows)
	}
	for _, v := range t.operands {
		v.squares = 0
		for _, w := range v.views {
			w.resize()
		}
	}

	threads := t.threads()
	t.blocks = (1 + (t.rows-1)/(blockRows*threads)) * threads
	t.team.Share((*runJob[T])(t), t.blocks, threads)
	if err := t.collect(rows); err != nil {
		return 0, err
	}
	shares := t.outputs[0].floats
	if len(shares) == 0 { // no row has a step
		return 0, nil
	}
	t.sums.Reduce(kernel.Sum, t.mean[:], shares, len(shares), T(t.wanted()*t.loss.terms(want.Width)))
	if !graph.IsFinite(t.mean[0]) {
		return 0, t.blame(rows)
	}
	return t.mean[0], nil
}

// wanted returns how many rows of want the batch has: one for each row, or for each step.
func (t *Trainer[T]) wanted() int { return t.table.want().batch.extent.start(t.rows) }

// runJob is the team's view of the blocks of a batch.
type runJob[T dot.Float] Trainer[T]

func (j *runJob[T]) Do(index, block int) {
	m := &j.members[index]
	from, to := int(int64(block)*int64(j.rows)/int64(j.blocks)), int(int64(block+1)*int64(j.rows)/int64(j.blocks))
	j.table.block(m.in, from, to)
	for i := range m.out {
		m.out[i] = j.outputs[i].data(from, to)
	}
	if err := j.pass.RunFields(network.AsData(m.out), network.AsData(m.in)); err != nil && m.err == nil {
		m.err, m.failedAt = err, from
	}
	clear(m.in) // do not keep the caller's slices alive
	for i, v := range j.operands {
		m.squares[i] += v.prepare(j.settings.Path, from, to)
	}
}

// collect takes what the members have found, and returns the error of the earliest block.
func (t *Trainer[T]) collect(rows []int) (err error) {
	first := t.rows
	for i := range t.members {
		m := &t.members[i]
		for k, v := range t.operands {
			v.squares += m.squares[k]
		}
		if m.err != nil && m.failedAt < first {
			err, first = m.err, m.failedAt
		}
		m.err = nil
		clear(m.squares)
	}
	if bad, ok := errors.AsType[*forward.RowError](err); ok {
		bad.Row = callerRow(rows, first+bad.Row)
	}
	return err
}
