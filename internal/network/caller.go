package network

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/plan"
)

// A caller is the memory of one call. Callers are pooled.
type caller[T dot.Float] struct {
	lease
	worker  plan.Worker[T]
	group   *plan.WorkerGroup[T] // made by the first call that is worth sharing
	call    plan.Call[T]
	columns []plan.Column // the call's In and then its Out

	inputOf, outputOf []int          // the field that each of the call's slices names
	order             []int          // of the last call's outputs, by address
	sources           []lengthSource // by axis
	shared            []byte         // for each input, whether it is given once
	anyShared         bool
}

// caller returns a caller whose call has an empty column for each field.
func (n *Network[T]) caller() *caller[T] {
	c := n.callers.get()
	if c.call.Program == nil {
		inputs, outputs, axes := len(n.in.ports), len(n.out.ports), 1+len(n.graph.Axes)
		c.columns = make([]plan.Column, inputs+outputs)
		c.call = plan.Call[T]{Program: n.program, In: c.columns[:inputs], Out: c.columns[inputs:], Starts: make([][]int, axes)}
		c.inputOf, c.outputOf = make([]int, inputs), make([]int, outputs)
		c.sources, c.shared = make([]lengthSource, axes), make([]byte, inputs)
		for i := range outputs {
			c.order = append(c.order, i)
		}
	}
	return c
}

// release empties a caller, so that it keeps none of the user's slices alive, and pools it.
func (n *Network[T]) release(c *caller[T], used *plan.Weights[T]) {
	for i := range c.columns { // for a few columns, clear is slower
		column := &c.columns[i]
		column.First, column.Stride = nil, 0
	}
	if c.anyShared {
		clear(c.shared)
	}
	c.call.Weights, c.anyShared = nil, false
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
