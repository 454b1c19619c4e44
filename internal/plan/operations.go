package plan

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// An Operation describes one thing that a program does to each row. Package forward documents it.
type Operation struct {
	Name       string
	In, Out    int
	Parameters int
	FLOPs      int

	Axis, InnerAxis string
	Node            string
}

// Operations returns what the program does to a row, in order.
func (p *Program[T]) Operations() []Operation {
	operations, _ := p.OperationsSharing(nil)
	return operations
}

// OperationsSharing sets apart what is done once in a call that shares some inputs between its rows.
func (p *Program[T]) OperationsSharing(shared []string) (each, once []Operation) {
	g := p.Graph
	varies := make([]bool, len(g.Nodes))
	for _, in := range g.Inputs {
		varies[in.Node] = !slices.Contains(shared, in.Name)
	}
	for i, uses := range g.Uses() {
		n := &g.Nodes[i]
		varies[i] = varies[i] || shared == nil || slices.ContainsFunc(n.Operands, func(operand int) bool { return varies[operand] })
		if uses == 0 || n.Kind == graph.Input || n.Kind == graph.Constant {
			continue
		}
		op := Operation{Name: name(n), Node: n.Name, In: widestOperand(g, n), Out: n.Width, FLOPs: int(min(flops(g, n), math.MaxInt))}
		op.Axis, op.InnerAxis = g.AxisNames(workDomain(g, i))
		for _, parameter := range n.Parameters() {
			op.Parameters += g.Parameters[*parameter].Size()
		}
		for _, operand := range n.Operands {
			if o := &g.Nodes[operand]; o.Kind == graph.Constant {
				op.Parameters += o.Width
			}
		}
		if varies[i] {
			each = append(each, op)
		} else {
			once = append(once, op)
		}
	}
	return each, once
}

// workDomain returns what a node does its [flops] for each row of.
func workDomain[T dot.Float](g *graph.Graph[T], node int) graph.Domain {
	n := &g.Nodes[node]
	if n.Kind == graph.Mix || n.Kind == graph.ReduceSteps {
		return g.Nodes[n.Operands[0]].Domain
	}
	return n.Domain
}

func widestOperand[T dot.Float](g *graph.Graph[T], n *graph.Node) (width int) {
	for _, operand := range n.Operands {
		width = max(width, g.Nodes[operand].Width)
	}
	return width
}

var kindNames = map[graph.Kind]string{
	graph.Dense: "dense", graph.Search: "dense", graph.Affine: "affine", graph.Standardize: "standardize", graph.Select: "select",
	graph.Gather: "gather", graph.Convert: "convert", graph.Lookup: "lookup", graph.Encode: "encode", graph.MatMul: "matmul",
	graph.TopK: "top_k", graph.Pick: "pick", graph.Scatter: "scatter", graph.KeepWinner: "keep_winner",
	graph.Positions: "positions", graph.Spread: "spread", graph.RunningSum: "running_sum", graph.TakeSteps: "take_steps",
	graph.JoinSteps: "join_steps", graph.Window: "window", graph.Regroup: "regroup", graph.Scores: "scores",
	graph.SoftmaxSteps: "softmax_steps", graph.Mix: "mix", graph.State: "state", graph.Recur: "recur", graph.LSTMCell: "lstm_cell",
}

func name(n *graph.Node) string {
	name := kindNames[n.Kind]
	switch {
	case n.Kind == graph.Apply:
		return n.Activation.String()
	case n.Kind == graph.Combine:
		return graph.Operators[n.Operator].Name
	case n.Kind == graph.Reduce:
		return graph.Reductions[n.Reduction].Name
	case n.Kind == graph.ReduceSteps:
		return graph.Reductions[n.Reduction].Name + "_steps"
	case n.Kind == graph.Gather && len(n.Operands) > 1:
		return "concat"
	case n.Scaling != nil:
		name += "_int8"
	case n.Quantization != 0:
		name += "_" + n.Quantization.String()
	}
	if n.Activation != graph.Identity {
		name += "+" + n.Activation.String()
	}
	if n.Kind == graph.Search {
		name += "+top_k"
	}
	return name
}

func flops[T dot.Float](g *graph.Graph[T], n *graph.Node) int64 {
	in, out := int64(widestOperand(g, n)), int64(n.Width)
	var activation int64
	if n.Activation != graph.Identity {
		activation = 1
	}
	switch n.Kind {
	case graph.Dense:
		inputs, _ := g.LayerShape(n)
		return (2*int64(inputs) + activation) * out
	case graph.Search:
		return (2*in + activation + 1) * int64(n.Group)
	case graph.MatMul:
		return 2 * int64(n.Product.K) * out
	case graph.Affine:
		return (3 + activation) * out
	case graph.Standardize:
		return 5 * out
	case graph.LSTMCell:
		return 13 * int64(n.Cell.Hidden) // five functions, five sums and three products
	case graph.Scores:
		return 2 * int64(n.Group) * out
	case graph.Mix:
		return 2 * out
	case graph.Gather, graph.Lookup, graph.Pick, graph.Positions, graph.Spread, graph.TakeSteps, graph.JoinSteps, graph.Window,
		graph.Regroup, graph.State, graph.Recur:
		return 0
	}
	return max(in, out)
}
