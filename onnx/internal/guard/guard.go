// Package guard keeps a row from failing over a value that it then discards.
//
// A graph computes both sides of a Select, so "table[id] if id < n, else a default" would fail on
// the very ids that it tests for. [Discarded] makes that "table[id if id < n, else 0] if id < n, …".
package guard

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Discarded returns a graph in which each node that can fail a row gets a harmless operand
// wherever its result does not reach an output. It returns g if there is no such node.
func Discarded[T dot.Float](g *graph.Graph[T]) (*graph.Graph[T], error) {
	p := pass[T]{Graph: g, analysis: analyze(g)}
	uses, found := g.Uses(), false
	for i := range g.Nodes {
		found = found || uses[i] > 0 && p.needsGuard(i)
	}
	if !found {
		return g, nil
	}
	p.b, p.columnsLeft = graph.Resume(g), maxColumns
	p.readers, p.masks = make([][]reader, len(g.Nodes)), map[int]mask{}
	p.guards, p.position, p.waitsFor = map[int]int{}, map[int]int{}, map[int]int{}
	for i, n := range g.Nodes {
		for slot, operand := range n.Operands {
			if uses[i] > 0 {
				p.readers[operand] = append(p.readers[operand], reader{i, slot})
			}
		}
	}
	for i, n := range g.Nodes {
		if uses[i] > 0 || n.Kind == graph.Input {
			p.schedule(i)
		}
	}
	return p.finish()
}

// Unconditional reports, for each node, whether it reaches an output whatever the conditions are.
func Unconditional[T dot.Float](g *graph.Graph[T]) []bool { return analyze(g).unconditional }

// riskyOperand returns which operand of a node can fail a row, or -1.
func riskyOperand[T dot.Float](g *graph.Graph[T], n *graph.Node) int {
	switch n.Kind {
	case graph.Lookup:
		return 0
	case graph.Pick, graph.Scatter, graph.TakeSteps:
		if !g.TakesKnownSteps(n) {
			return 1
		}
	case graph.Convert, graph.Select, graph.Encode:
		// Neither an integer nor text can stand for a NaN, be it the value or the condition.
		if n.Type != graph.Float && mayBeNaN(g, n.Operands[0]) || n.Strict {
			return 0
		}
	case graph.Combine:
		if n.Type == graph.Int && (n.Operator == graph.Div || n.Operator == graph.Mod || n.Operator == graph.Remainder) {
			if z := &g.Nodes[n.Operands[1]]; z.Kind != graph.Constant || slices.Contains(g.Parameters[z.Parameter].Ints, 0) {
				return 1
			}
		}
	}
	return -1
}

// mayBeNaN is false for the comparisons that always give 0 or 1.
func mayBeNaN[T dot.Float](g *graph.Graph[T], node int) bool {
	n := &g.Nodes[node]
	if n.Kind == graph.Spread {
		return mayBeNaN(g, n.Operands[0])
	}
	ofFloats := n.Operator == graph.IsEqual || n.Operator == graph.IsGreater || n.Operator == graph.IsGreaterOrEqual
	return n.Kind != graph.Combine || !ofFloats && g.Nodes[n.Operands[0]].Type != graph.Int
}

// An analysis holds what is known of each node before any is added.
type analysis struct {
	nodes         []graph.Node
	risky         []int // see riskyOperand
	unconditional []bool
	// afterProduct marks what follows a product of two values. In attention every step reads every
	// other, so to trace single elements back through it would cost much, and find them all needed.
	afterProduct []bool
}

func analyze[T dot.Float](g *graph.Graph[T]) analysis {
	count := len(g.Nodes)
	a := analysis{g.Nodes, make([]int, count), make([]bool, count), make([]bool, count)}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		a.risky[i] = riskyOperand(g, n)
		a.afterProduct[i] = a.risky[i] < 0 && (n.Kind == graph.MatMul || n.Kind == graph.Scores || slices.ContainsFunc(n.Operands, func(j int) bool { return a.afterProduct[j] }))
	}
	for _, out := range g.Outputs {
		a.unconditional[out.Node] = true
	}
	for i, n := range slices.Backward(g.Nodes) {
		for slot, operand := range n.Operands {
			a.unconditional[operand] = a.unconditional[operand] || a.unconditional[i] && !a.mayDiscard(reader{i, slot})
		}
	}
	return a
}

// A reader is a node, and which of its operands is meant.
type reader struct{ node, slot int }

func (a *analysis) mayDiscard(r reader) bool {
	n := &a.nodes[r.node]
	return n.Kind == graph.Select && r.slot > 0 && n.Operands[1] != n.Operands[2] &&
		(!a.afterProduct[n.Operands[r.slot]] || a.nodes[n.Operands[0]].Width == 1)
}

func (a *analysis) needsGuard(node int) bool { return a.risky[node] >= 0 && !a.unconditional[node] }

// A pass appends masks and guards to a graph. A guard can need a condition that
// came after the node that it guards, so the pass also puts the nodes in a new order.
type pass[T dot.Float] struct {
	*graph.Graph[T]
	analysis
	b           *graph.Builder[T]
	readers     [][]reader
	masks       map[int]mask
	columnsLeft int

	guards   map[int]int // from a node to what takes the place of its risky operand
	order    []int
	position map[int]int // in the order, or underWay
	waitsFor map[int]int // from a node that could not be scheduled to the one under way that it depends on
}

const underWay = -1

// schedule adds a node to the order, after all that it depends on. It reports false if that
// includes a node under way: a condition cannot guard a value that it is computed from.
func (p *pass[T]) schedule(node int) bool {
	if at, seen := p.position[node]; seen {
		if at == underWay {
			p.waitsFor[node] = node
		}
		return at != underWay
	}
	if other, waited := p.waitsFor[node]; waited && p.position[other] == underWay {
		return false
	}
	p.position[node] = underWay
	for _, operand := range p.b.Node(p.b.Value(node)).Operands {
		if !p.schedule(operand) {
			p.waitsFor[node] = p.waitsFor[operand]
			delete(p.position, node)
			return false
		}
	}
	if node < len(p.Nodes) && p.needsGuard(node) {
		p.guard(node)
	}
	p.position[node], p.order = len(p.order), append(p.order, node)
	return true
}

func (p *pass[T]) guard(node int) {
	n, slot := &p.Nodes[node], p.risky[node]
	if needed := p.neededBy(reader{node, slot}); needed != everywhere {
		operand := p.b.Value(n.Operands[slot])
		p.guards[node] = p.b.Select(needed, operand, p.harmless(n, operand.Type())).Index()
		p.schedule(p.guards[node])
	}
}

// harmless returns a value of the risky operand on which n cannot fail.
func (p *pass[T]) harmless(n *graph.Node, t graph.Type) graph.Value {
	one := graph.Parameter[T]{Type: t, Rows: 1, Columns: 1}
	switch {
	case n.Kind == graph.Encode && t == graph.Float:
		one.Floats = p.Parameters[n.Parameter].Floats[:1]
	case n.Kind == graph.Encode:
		one.Ints = p.Parameters[n.Parameter].Ints[:1]
	case t == graph.Float:
		one.Floats = []T{0}
	case n.Kind == graph.Combine:
		one.Ints = []int64{1}
	default:
		one.Ints = []int64{0}
	}
	return p.b.Constant(p.b.Parameter(one))
}

func (p *pass[T]) finish() (*graph.Graph[T], error) {
	outputs := make([]graph.Output, len(p.Outputs))
	for i, out := range p.Outputs {
		outputs[i] = graph.Output{Name: out.Name, Value: p.b.Value(out.Node), Type: out.Type, Runs: out.Runs}
	}
	g, err := p.b.Finish(outputs, p.Classifier)
	if err != nil {
		return nil, err
	}
	for node, guard := range p.guards {
		n := &g.Nodes[node]
		n.Operands = slices.Clone(n.Operands)
		n.Operands[p.risky[node]] = guard
	}
	g.Reorder(p.order)
	return g, nil
}
