package forward

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// An Operation describes one thing that a network does to each row.
type Operation struct {
	Name       string // such as "dense", "dense+relu", "add" or "affine", which shifts and scales by constants
	In, Out    int    // the widths of its widest operand and of its result
	Parameters int    // the weights, biases and constants that it reads
	FLOPs      int    // a multiply-add counts as 2, and any activation as 1 for each element
}

// Operations returns what the network does to a row, in order, after fusion.
func (n *Network[T]) Operations() []Operation { return slices.Clone(n.plan.Load().operations) }

func describe[T dot.Float](nodes []node[T], n node[T]) Operation {
	op := Operation{Out: n.width}
	for _, i := range n.operands {
		op.In = max(op.In, nodes[i].width)
		op.Parameters += len(nodes[i].row)
	}
	op.FLOPs = max(op.In, op.Out)
	switch n.kind {
	case denseNode:
		op.Name, op.FLOPs = "dense", 2*op.In*op.Out
		op.Parameters += len(n.matrix.Weights) + len(n.matrix.Bias)
	case affineNode:
		op.Name, op.FLOPs = "affine", 3*op.Out
		op.Parameters += len(n.terms[shiftTerm]) + len(n.terms[scaleTerm]) + len(n.terms[offsetTerm])
	case applyNode:
		op.Name = n.activation.String()
	case standardizeNode:
		op.Name, op.FLOPs = "standardize", 5*op.Out
	case combineNode:
		op.Name = operatorNames[n.operator]
	case selectNode:
		op.Name = "select"
	case reduceNode:
		op.Name = reductionNames[n.reduction]
	case gatherNode:
		op.Name, op.FLOPs = "gather", 0
		if len(n.operands) > 1 {
			op.Name = "concat"
		}
	}
	if n.kind != applyNode && n.activation != Identity {
		op.Name, op.FLOPs = op.Name+"+"+n.activation.String(), op.FLOPs+op.Out
	}
	return op
}
