package lower

import (
	"sort"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/fail"
)

// A builder adds nodes to the graph. It works on values, and knows nothing of shapes or of the batch.
type builder struct{ eitherBuilder }

// ofFloat32 returns the graph's own builder, or nil if that is one of float64.
func (b builder) ofFloat32() *graph.Builder[float32] {
	typed, _ := b.eitherBuilder.(typedBuilder[float32])
	return typed.Builder
}

func (b builder) isFloat32() bool { return b.ofFloat32() != nil }

func (b builder) checkBuilder() {
	if err := b.Err(); err != nil {
		panic(fail.Unsupported("%v", err))
	}
}

// fitsFloat32 reports whether v is, in the graph's precision, the same as a float32.
func (b builder) fitsFloat32(v float64) bool { return b.isFloat32() || float64(float32(v)) == v }

// apply returns f(x) for an activation that works on single elements.
func (b builder) apply(f graph.Activation, x graph.Value) graph.Value { return b.Apply(f, x, 1) }

// by returns x op k.
func (b builder) by(op graph.Operator, x graph.Value, k float64) graph.Value {
	return b.Combine(op, x, b.literal(k))
}

// byInteger returns x op k for an Int value.
func (b builder) byInteger(op graph.Operator, x graph.Value, k int64) graph.Value {
	return b.Combine(op, x, b.Constant(b.Ints(1, k)))
}

func (b builder) inverse(x graph.Value) graph.Value { return b.Combine(graph.Div, b.literal(1), x) }

func (b builder) isNegative(x graph.Value) graph.Value {
	return b.Combine(graph.Greater, b.literal(0), x)
}

// beforeGather returns what v was gathered from, if anything, and makes the columns those of that.
// Queries that are transposed, cut from the keys and cut in halves are then copied once.
func (b builder) beforeGather(v graph.Value, columns []int) graph.Value {
	n := b.Node(v)
	if n.Kind != graph.Gather || len(n.Operands) > 1 {
		return v
	}
	spans := n.Spans[0]
	for i, column := range columns {
		s := spans[sort.Search(len(spans), func(j int) bool { return spans[j].To > column })-1]
		columns[i] = s.From + column - s.To
	}
	return b.Value(n.Operands[0])
}

// asSteps is the graph's AsSteps. Where x is only [steps,channels] transposed for a
// convolution, the steps are taken from before that, and so nothing is copied.
func (b builder) asSteps(x graph.Value, axis graph.Axis, runs int) graph.Value {
	steps, _ := b.FixedLength(axis)
	if n := b.Node(x); n.Kind == graph.Gather && len(n.Operands) == 1 && runs > 1 {
		if source := b.Value(n.Operands[0]); source.Width() == x.Width() && transposes(n.Spans[0], steps, runs, x.Width()/steps/runs) {
			return b.AsSteps(source, axis, 1)
		}
	}
	return b.AsSteps(x, axis, runs)
}

// transposes reports whether spans copy [rows,columns,size] to [columns,rows,size]. Before fusion, no span repeats.
func transposes(spans []kernel.Span, rows, columns, size int) bool {
	for _, s := range spans {
		for to := s.To; to < s.To+s.Length; to++ {
			if row, column := to/size%rows, to/size/rows; s.From+to-s.To != (row*columns+column)*size+to%size {
				return false
			}
		}
	}
	return true
}
