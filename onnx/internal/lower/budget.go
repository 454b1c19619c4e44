package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A budget is the bytes that lowering may still derive from a model: folded
// constants, index lists, unrolled loops, the values of one row. It is in
// proportion to the file, so a few bytes cannot ask for terabytes, and it keeps
// the time to load linear too.
type budget int64

// What things cost. The figures are the same for either precision and on every
// architecture, so that a file loads everywhere or nowhere.
const (
	numberBytes  = 8
	integerBytes = 24
	nameBytes    = 64   // a name that is defined or read
	partBytes    = 256  // one of many parts that a single operator makes
	nodeBytes    = 1024 // a node of the graph, with its copies in fusion and its step in the plan
	spanBytes    = 64   // a range of columns that a node copies, there and in the plan
	layerBytes   = 1024 // a layer, not counting its weights
)

var errOverBudget = ir.Unsupported("the model would expand far beyond its own size (the limit is 64 MiB plus 64 times its files)")

func newBudget(fileBytes int64) *budget { return new(budget(ir.MaxDerivedBytes(fileBytes))) }

func (b *budget) spend(elements, bytesEach int) {
	if *b -= budget(elements) * budget(bytesEach); *b < 0 {
		panic(fail.With(errOverBudget))
	}
}

// chargeNodes pays for the nodes up to v, whichever operator has made them.
func (l *lowerer) chargeNodes(v graph.Value) {
	for ; l.charged <= v.Index(); l.charged++ {
		l.budget.spend(1, nodeBytes)
		l.budget.spend(len(l.Node(l.Value(l.charged)).Spans), spanBytes)
	}
}

// gatherColumns is the graph's Gather, whose spans are paid for before they exist.
func (l *lowerer) gatherColumns(x graph.Value, columns []int) graph.Value {
	breaks := 0
	for i := 1; i < len(columns); i++ {
		if columns[i] != columns[i-1]+1 {
			breaks++
		}
	}
	l.budget.spend(breaks, spanBytes)
	return l.Gather(x, columns)
}
