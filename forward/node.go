package forward

import (
	"github.com/fastforward/fastforward/dot"
)

type nodeKind uint8

const (
	inputNode       nodeKind = iota
	constantNode             // row
	denseNode                // matrix, then activation
	applyNode                // activation; group if it works on rows
	standardizeNode          // group, epsilon
	combineNode              // operator
	affineNode               // terms, then activation: Identity or ReLU
	selectNode               //
	reduceNode               // reduction, group
	gatherNode               // spans
)

// A node computes one value of a graph. Nodes are kept in a slice in which
// each comes after its operands. The slices in a node may be shared with other
// nodes and with the caller, and are never written.
type node[T dot.Float] struct {
	kind     nodeKind
	width    int
	operands []int // indices of nodes; those of combine and select may be narrower than width

	row        []T
	matrix     matrix[T]
	activation Activation
	group      int
	epsilon    T
	operator   Operator
	terms      [3][]T // each may be narrower than width, or nil
	reduction  Reduction
	spans      [][]span // for each operand, what is copied from it
}

// An affine node computes (x + shift) × scale + offset.
const (
	shiftTerm = iota
	scaleTerm
	offsetTerm
)

// stretched returns row with each element repeated, to fill a width.
func stretched[T dot.Float](row []T, width int) []T {
	wide := make([]T, width)
	for i := range wide {
		wide[i] = row[i/(width/len(row))]
	}
	return wide
}

// A span is a run of columns that is copied from one value to another.
type span struct {
	from, to, length int
	repeat           int // how many times each element is written
}

// countUses returns how often each node is read on the way to the output,
// which itself counts as a use. A node with no uses is never computed.
func countUses[T dot.Float](nodes []node[T], output int) []int {
	uses := make([]int, len(nodes))
	uses[output] = 1
	for i := output; i >= 0; i-- {
		if uses[i] > 0 {
			for _, operand := range nodes[i].operands {
				uses[operand]++
			}
		}
	}
	return uses
}

type matrix[T dot.Float] struct {
	In, Out       int
	Weights, Bias []T
	Transposed    bool
}
