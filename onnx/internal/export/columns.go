package export

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A run is the first of some neighbouring columns, and their number.
type run [2]int

// runsOf returns the columns that a Gather takes from its operands, as they lie side by side.
func runsOf[T dot.Float](g *graph.Graph[T], n *graph.Node) []run {
	columns, offset := make([]int, n.Width), 0
	for i, spans := range n.Spans {
		for _, s := range spans {
			for j := range s.Length * s.Repeat {
				columns[s.To+j] = offset + s.From + j/s.Repeat
			}
		}
		offset += g.Nodes[n.Operands[i]].Width
	}
	var runs []run
	for i, column := range columns {
		if i > 0 && column == columns[i-1]+1 {
			runs[len(runs)-1][1]++
		} else {
			runs = append(runs, run{column, 1})
		}
	}
	return runs
}

func columnsOf(runs []run) []int {
	var columns []int
	for _, r := range runs {
		for i := range r[1] {
			columns = append(columns, r[0]+i)
		}
	}
	return columns
}

// upTo returns the list 0, 1, … count-1.
func (w *writer[T]) upTo(count int) string { return w.list(columnsOf([]run{{0, count}})...) }

func (w *writer[T]) gather(n *graph.Node, in []value) string {
	var names []string
	width := 0
	for _, part := range w.alike(in) {
		names, width = append(names, part.name), width+part.width
	}
	x := names[0]
	if len(names) > 1 {
		x = w.node("Concat", names, ir.Int("axis", 1))
	}
	switch runs := runsOf(w.g, n); {
	case len(runs) > 1:
		return w.node("Gather", []string{x, w.list(columnsOf(runs)...)}, ir.Int("axis", 1))
	case n.Width < width:
		return w.op("Slice", x, w.list(runs[0][0]), w.list(runs[0][0]+n.Width), w.list(1))
	}
	return x
}

// keepingNaN returns result, but NaN wherever x has one along its second
// axis. ONNX leaves that open for operators that compare.
func (w *writer[T]) keepingNaN(result, x string) string {
	return w.op("Sub", result, w.of("ReduceSum(Where(IsNaN(x), x, 0), z)", x, w.list(1)))
}

func (w *writer[T]) topK(n *graph.Node, x value) string {
	groups := w.regroup(x.name, x.width, n.Group)
	best, positions := w.op("TopK", groups, w.list(n.K)), w.unique("positions")
	w.Nodes[len(w.Nodes)-1].Outputs = []string{best, positions}
	both := w.node("Concat", []string{best, w.cast(positions, w.float)}, ir.Int("axis", 1))
	return w.regroup(w.keepingNaN(both, groups), 2*n.K, n.Width)
}

// indices returns positions as integers, in rows of the width, with 0 for NaN.
// If some may be NaN and the result is of floats, gaps is NaN there and else +0:
// subtracting it changes nothing else.
func (w *writer[T]) indices(at value, width int, result graph.Type) (indices, gaps string) {
	x := w.regroup(at.name, at.width, width)
	if at.elements == graph.Int {
		return x, ""
	}
	if !at.neverNaN && result == graph.Float {
		gaps, x = w.op("Sub", x, x), w.of("Where(IsNaN(x), 0, x)", x, "")
	}
	return w.cast(x, ir.Int64), gaps
}

func (w *writer[T]) lookUp(n *graph.Node, ids value) string {
	p := &w.g.Parameters[n.Parameter]
	indices, gaps := w.indices(ids, ids.width, n.Type)
	if n.Type == graph.Text && p.Columns > 1 {
		// Of each row of strings, ONNX Runtime gathers only the first.
		starts := w.op("Mul", w.reshape(indices, 1), w.list(p.Columns))
		return w.reshape(w.op("Gather", w.parameter(n.Parameter, p.Size()), w.op("Add", starts, w.upTo(p.Columns))), n.Width)
	}
	rows := w.op("Gather", w.parameter(n.Parameter, p.Rows, p.Columns), indices)
	if gaps != "" {
		rows = w.op("Sub", rows, w.reshape(gaps, ids.width, 1))
	}
	return w.reshape(rows, n.Width)
}

func (w *writer[T]) pick(n *graph.Node, in []value) string {
	x, at := in[0], in[1]
	each := at.width / (x.width / n.Group)
	indices, gaps := w.indices(at, each, n.Type)
	picked := w.node("GatherElements", []string{w.regroup(x.name, x.width, n.Group), indices}, ir.Int("axis", 1))
	if gaps != "" {
		picked = w.op("Sub", picked, gaps)
	}
	return w.regroup(picked, each, n.Width)
}

func (w *writer[T]) scatter(n *graph.Node, in []value) string {
	x, at, updates := in[0], in[1], in[2]
	each := at.width / (x.width / n.Group)
	attributes := []ir.Attribute{ir.Int("axis", 1)}
	if n.Accumulate {
		attributes = append(attributes, ir.Text("reduction", graph.Operators[n.Operator].Name))
	}
	indices, gaps := w.indices(at, each, n.Type)
	inputs := []string{w.regroup(x.name, x.width, n.Group), indices, w.regroup(updates.name, updates.width, each)}
	result := w.node("ScatterElements", inputs, attributes...)
	if gaps != "" {
		result = w.op("Sub", result, w.op("ReduceSum", gaps, w.list(1)))
	}
	return w.regroup(result, n.Group, n.Width)
}

func (w *writer[T]) keepWinner(in []value) string {
	scores, raw, axis := in[0], in[1].name, ir.Int("axis", 1)
	epsilon, tiny, huge := 0x1p-52, math.SmallestNonzeroFloat64, math.MaxFloat64
	if w.float == ir.Float32 {
		epsilon, tiny, huge = 0x1p-23, math.SmallestNonzeroFloat32, math.MaxFloat32
	}
	at := w.node("ArgMax", []string{raw}, axis)
	best := w.node("GatherElements", []string{scores.name, at}, axis)
	// At 0 the winner rises, unless it is the first.
	best = w.of("Where(Equal(x, 0), z, x)", best, w.op("Min", w.cast(at, w.float), w.number(tiny)))
	// Five eighths of epsilon round to one step down, wherever best lies between two powers of two.
	step := w.op("Mul", w.of("Min(Abs(x), z)", best, w.number(huge)), w.number(epsilon*5/8))
	below := w.op("Sub", best, w.op("Max", step, w.number(tiny)))
	limited := w.op("Min", scores.name, w.op("Where", w.op("Less", w.upTo(scores.width), at), below, best))
	return w.keepingNaN(w.node("ScatterElements", []string{limited, at, best}, axis), raw)
}
