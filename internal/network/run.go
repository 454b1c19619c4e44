package network

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/plan"
	"github.com/fastforward/fastforward/internal/race"
)

// Run computes a row of out for each row of in. Package forward documents it.
func (n *Network[T]) Run(out, in []T) error {
	rows := 1
	if n == nil || len(in) != n.inputs || len(out) != n.outputs || len(in) == 0 {
		var err error
		if rows, err = n.countRows(len(out), len(in)); err != nil || rows == 0 {
			return err
		}
	}
	if overlap(out, in) {
		return errors.New("the output overlaps the input")
	}
	race.Read(in)
	race.Write(out)
	weights := n.weights.Load()
	if n.tiny != nil && rows <= kernel.MaxTinyStackRows {
		if n.tiny.Run(out, in, weights.Slab, rows); n.confirmTiny == nil || n.confirmTiny(out) {
			return nil
		}
	}
	if rows <= n.plainRows {
		c := n.callers.get()
		done := c.worker.RunFloats(n.program.RowsPlan, weights, out, in, rows)
		if n.putBack(c, weights); done {
			return nil
		}
	}
	return n.runColumns(weights, out, in, rows)
}

// runColumns sees each field of the rows as a column.
func (n *Network[T]) runColumns(weights *plan.Weights[T], out, in []T, rows int) error {
	if n.openField != nil {
		return n.openFieldError()
	}
	if n.hasText {
		return errors.New("the network has text fields, which a row of floats cannot hold: use RunFields")
	}
	c := n.caller()
	bindRows(c.call.In, &n.in, in, n.inputs)
	bindRows(c.call.Out, &n.out, out, n.outputs)
	err := n.run(c, weights, n.measureFixed(c, rows))
	n.release(c, weights)
	return err
}

func (n *Network[T]) countRows(out, in int) (int, error) {
	if err := n.Check(); err != nil {
		return 0, err
	}
	if n.openField != nil {
		return 0, n.openFieldError()
	}
	rows := in / n.inputs
	if in != rows*n.inputs {
		return 0, fmt.Errorf("the input has %d elements, which is not a number of rows of %d", in, n.inputs)
	}
	if want := int64(rows) * int64(n.outputs); int64(out) != want {
		return 0, fmt.Errorf("the output has %d elements, but %d rows of %d need %d", out, rows, n.outputs, want)
	}
	return rows, nil
}

func (n *Network[T]) openFieldError() error {
	return fmt.Errorf("%q has the open axis %q, which a row of floats cannot hold: use RunFields, or fix its length with WithLength",
		n.openField.Name, n.openField.Axis)
}

// bindRows is [fieldSet.bind] for rows of a width that hold all the fields side by side.
func bindRows[T dot.Float](columns []plan.Column, s *fieldSet, rows []T, width int) {
	for i, needed := range s.needed {
		if needed {
			columns[i] = plan.Column{Type: graph.Float, First: unsafe.Pointer(&rows[s.ports[i].Offset]), Stride: width}
		}
	}
}

// run runs the valid rows of a call whose columns and lengths are set.
func (n *Network[T]) run(c *caller[T], weights *plan.Weights[T], m measure) error {
	rows := m.validRows()
	if rows == 0 {
		return m.err()
	}
	if c.call.Plan, c.call.Weights = n.program.Plan, weights; c.anyShared {
		c.call.Plan = n.program.PlanSharing(c.shared)
	}
	var fault plan.Fault
	if n.settings.Threads > 1 && c.call.WorthSharing(rows) {
		if c.group == nil {
			c.group = plan.NewWorkerGroup(&c.worker, n.settings.Threads)
		}
		fault = c.group.Run(&c.call, rows)
	} else {
		fault = c.worker.Run(&c.call, 0, rows)
	}
	if fault.Problem != 0 {
		m.fault = n.explain(c, fault)
	}
	return m.err()
}
