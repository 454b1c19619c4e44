package lower

import (
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A call is one node being lowered.
type call struct {
	*lowerer
	*attributes
	node        *ir.Node
	op          operator
	in          []*tensor // nil where an optional input is omitted
	moreResults []*tensor // an operator's results after the first
}

func (l *lowerer) newCall(n *ir.Node, op operator) *call {
	if len(n.Inputs) < op.inputs.least || len(n.Inputs) > op.inputs.most {
		panic(fail.Invalid("it has %d inputs", len(n.Inputs)))
	}
	if len(n.Outputs) == 0 {
		panic(fail.Invalid("it has no output"))
	}
	c := &call{lowerer: l, attributes: &attributes{list: n.Attributes}, node: n, op: op}
	for _, a := range n.Attributes {
		l.budget.spend(len(a.Floats)+len(a.Ints)+len(a.Strings), numberBytes) // An unrolled loop reads them again in each iteration.
	}
	for i, name := range n.Inputs {
		if name == "" && i >= op.inputs.least && op.inputs != variadic {
			c.in = append(c.in, nil)
			continue
		}
		t := l.plain(l.lookUp(name), op.traits)
		if t.isConstant() && op.traits&takesTransposed == 0 {
			l.budget.spend(t.Width, 1) // Scanning a constant costs time. A layer or a lookup does it only once.
		}
		c.in = append(c.in, t)
	}
	c.checkKnownType()
	if l.fixedSteps > 0 {
		c.meetFixedSteps()
	}
	return c
}

func (c *call) foldOrEmit() []*tensor {
	if c.folds() {
		return c.fold()
	}
	return c.emit()
}

func (c *call) emit() []*tensor {
	first := c.op.lower(c)
	return append([]*tensor{first}, c.moreResults...)
}

// results returns how many outputs the node has.
func (c *call) results() int { return len(c.node.Outputs) }

// plain returns t without the special forms that an operator with the given traits cannot take.
func (l *lowerer) plain(t *tensor, traits trait) *tensor {
	switch {
	case t.sequence != nil && traits&takesSequence == 0:
		panic(fail.Invalid("it takes a tensor, not a sequence"))
	case t.present != nil && traits&takesPadded == 0:
		panic(varyingLength)
	case t.numbering != nil && traits&takesNumbered == 0:
		panic(sym.UsesBatchSize)
	case t.arange != nil && traits&takesArange == 0:
		return l.inRows(t)
	case traits&takesTransposed == 0:
		return l.inOrder(t)
	}
	return t
}

// returning makes a list of tensors the operator's results.
func (c *call) returning(results []*tensor) *tensor {
	if len(results) == 0 {
		panic(fail.Invalid("its subgraph has no result"))
	}
	c.moreResults = results[1:]
	return results[0]
}

func (c *call) replaceInputs(with func(*tensor) *tensor) {
	for i, t := range c.in {
		if t != nil {
			c.in[i] = with(t)
		}
	}
}

// optional returns input i, or nil if the node omits it.
func (c *call) optional(i int) *tensor {
	if i < len(c.in) {
		return c.in[i]
	}
	return nil
}

// axis resolves the attribute "axis" against the first input.
func (c *call) axis(absent int64) int { return c.in[0].Shape.Axis(c.int("axis", absent)) }

// onlyFirstIsSpecial makes plain all the inputs after the first, such as lists of axes.
func (c *call) onlyFirstIsSpecial() {
	for i, t := range c.in {
		if i > 0 && t != nil {
			c.in[i] = c.plain(t, 0)
		}
	}
}
