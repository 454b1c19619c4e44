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

// A caller is the memory of one call. Callers are pooled.
type caller[T dot.Float] struct {
	lease
	worker plan.Worker[T]
	group  *plan.WorkerGroup[T] // made by the first call that is worth sharing
	call   plan.Call[T]
	shared []byte // for each input, whether it is given once
	order  []int  // of the last call's outputs, by address

	// These are for a network with open axes.
	fieldOf     []int         // the index of the input that each of the call's Data names
	lengthsFrom []*graph.Port // the input whose lengths have set each axis
}

// caller returns a caller whose call has an empty column for each field.
func (n *Network[T]) caller() *caller[T] {
	c := n.callers.get()
	if c.call.Program == nil {
		inputs, outputs := len(n.graph.Inputs), len(n.graph.Outputs)
		c.call = plan.Call[T]{Program: n.program, In: make([]plan.Column, inputs), Out: make([]plan.Column, outputs)}
		c.shared = make([]byte, inputs)
		c.call.Starts, c.lengthsFrom = make([][]int, 1+len(n.graph.Axes)), make([]*graph.Port, 1+len(n.graph.Axes))
	}
	return c
}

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
	columnsOfRows(c.call.In, n.graph.Inputs, in, n.inputs)
	columnsOfRows(c.call.Out, n.graph.Outputs, out, n.outputs)
	for i, needed := range n.needed {
		if !needed {
			c.call.In[i] = plan.Column{}
		}
	}
	err := n.runFixed(c, n.program.Plan, weights, rows)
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

func columnsOfRows[T dot.Float](columns []plan.Column, ports []graph.Port, rows []T, width int) {
	for i := range ports {
		columns[i] = plan.Column{Type: graph.Float, First: unsafe.Pointer(&rows[ports[i].Offset]), Stride: width}
	}
}

// runFixed is run for a network whose axes, if it has any, are all of fixed lengths.
func (n *Network[T]) runFixed(c *caller[T], p *plan.Plan[T], weights *plan.Weights[T], rows int) error {
	if n.axes != nil {
		m := measure{rows: rows}
		_ = n.deriveLengths(c, &m) // It returns an error only for a given axis, and there is none.
		if m.fault != nil {
			return PublishRowError(m.fault)
		}
	}
	return n.run(c, p, weights, rows)
}

// run runs a call whose columns and lengths are set.
func (n *Network[T]) run(c *caller[T], p *plan.Plan[T], weights *plan.Weights[T], rows int) error {
	c.call.Plan, c.call.Weights = p, weights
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
		return PublishRowError(n.explain(c, fault))
	}
	return nil
}

func (n *Network[T]) release(c *caller[T], used *plan.Weights[T]) {
	clear(c.call.In) // do not keep the caller's slices alive
	clear(c.call.Out)
	c.call.Weights = nil
	n.putBack(c, used)
}

// putBack pools a caller that has run on some weights, which may have been replaced meanwhile.
func (n *Network[T]) putBack(c *caller[T], used *plan.Weights[T]) {
	if n.callers.put(c); used != n.weights.Load() {
		n.forgetOldWeights()
	}
}

// forgetOldWeights keeps idle callers from holding on to weights that have been replaced.
func (n *Network[T]) forgetOldWeights() {
	n.callers.update(func(c *caller[T]) { c.worker.ForgetWeights() })
}

// overlap reports whether two slices that are not empty share an element.
func overlap[T dot.Float](a, b []T) bool {
	return uintptr(unsafe.Pointer(&a[0])) <= uintptr(unsafe.Pointer(&b[len(b)-1])) &&
		uintptr(unsafe.Pointer(&b[0])) <= uintptr(unsafe.Pointer(&a[len(a)-1]))
}
