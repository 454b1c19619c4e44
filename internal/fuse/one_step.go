package fuse

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// oneStep computes for a single step whatever only leads to that step of a value.
// A classifier reads the first token, so its last block needs the keys and values
// of all tokens, but the queries and the feed-forward layers of that one. No bit changes.
func oneStep[T dot.Float](g *graph.Graph[T]) {
	uses := g.Uses()
	for i, n := range slices.Backward(g.Nodes) {
		if position, ok := constantStep(g, &n); ok && uses[i] > 0 {
			s := stepPass[T]{Graph: g, position: position, at: g.Nodes[n.Operands[1]]}
			s.findNeeds()
			s.rebuild()
			return
		}
	}
}

// constantStep returns the position of a TakeSteps that takes the same step of every row.
func constantStep[T dot.Float](g *graph.Graph[T], n *graph.Node) (position int64, ok bool) {
	if n.Kind != graph.TakeSteps {
		return 0, false
	}
	if at := &g.Nodes[n.Operands[1]]; at.Kind == graph.Constant && at.Type == graph.Int && at.Width == 1 {
		return g.Parameters[at.Parameter].Ints[0], true
	}
	return 0, false
}

// A stepPass gives each node up to two forms: the whole one, and the single one in which
// its axis, or the outer one of its pairs, has only the step at a position. The single form
// of [tokens, 384] is [384], and that of the scores [queries, keys] is [keys].
type stepPass[T dot.Float] struct {
	*graph.Graph[T]
	position int64
	at       graph.Node // the constant that holds it

	needsWhole, needsSingle []bool
}

// A form is one of the two.
type form uint8

const (
	whole form = iota
	single
)

func (s *stepPass[T]) takesTheStep(n *graph.Node) bool {
	position, ok := constantStep(s.Graph, n)
	return ok && position == s.position
}

// computesSingle reports whether the single form of node i is computed by itself. Otherwise it is taken from
// the whole one, as that of a lookup is: a bad id or too long a row must fail whichever step is read.
func (s *stepPass[T]) computesSingle(i int) bool {
	n := &s.Nodes[i]
	return n.Domain.IsPairs() || !s.needsWhole[i] && n.Kind != graph.Input && n.Kind != graph.Lookup &&
		(!n.Kind.IsAlongAxis() || n.Kind == graph.Mix || n.Kind == graph.ReduceSteps)
}

// formOf returns the form in which the single form of n reads an operand.
func (s *stepPass[T]) formOf(n *graph.Node, operand int) form {
	isKeys := operand == 1 && (n.Kind == graph.Scores || n.Kind == graph.Mix)
	if isKeys || n.Kind == graph.Spread && !n.AsOuter || s.Nodes[n.Operands[operand]].Domain.IsRow() {
		return whole
	}
	return single
}

func (s *stepPass[T]) findNeeds() {
	s.needsWhole, s.needsSingle = make([]bool, len(s.Nodes)), make([]bool, len(s.Nodes))
	for port := range s.Ports() {
		s.needsWhole[port.Node] = true
	}
	for i, n := range slices.Backward(s.Nodes) {
		computed := s.needsSingle[i] && s.computesSingle(i)
		s.needsWhole[i] = s.needsWhole[i] || s.needsSingle[i] && !computed
		if s.needsWhole[i] && s.takesTheStep(&n) {
			s.needsSingle[n.Operands[0]] = true
			continue
		}
		for j, operand := range n.Operands {
			readsSingle := computed && s.formOf(&n, j) == single
			s.needsSingle[operand] = s.needsSingle[operand] || readsSingle
			s.needsWhole[operand] = s.needsWhole[operand] || s.needsWhole[i] || computed && !readsSingle
		}
	}
}

// rebuild replaces each node with the forms that are needed. Node 0 becomes the position.
func (s *stepPass[T]) rebuild() {
	nodes := []graph.Node{s.at}
	add := func(n graph.Node) int {
		nodes = append(nodes, n)
		return len(nodes) - 1
	}
	moved := make([][2]int, len(s.Nodes)) // by form
	reading := func(n graph.Node, formOf func(n *graph.Node, operand int) form) graph.Node {
		operands := make([]int, len(n.Operands))
		for j, operand := range n.Operands {
			operands[j] = moved[operand][formOf(&n, j)]
		}
		n.Operands = operands
		return n
	}
	for i, n := range s.Nodes {
		switch {
		case !s.needsWhole[i]:
		case s.takesTheStep(&n):
			moved[i][whole] = moved[n.Operands[0]][single]
		default:
			moved[i][whole] = add(reading(n, func(*graph.Node, int) form { return whole }))
		}
		switch {
		case !s.needsSingle[i]:
		case !s.computesSingle(i):
			moved[i][single] = add(graph.Node{Kind: graph.TakeSteps, Type: n.Type, Width: n.Width, Operands: []int{moved[i][whole], 0}})
		case n.Kind == graph.Spread && !n.AsOuter && !s.Nodes[n.Operands[0]].Domain.IsRow():
			moved[i][single] = moved[n.Operands[0]][whole]
		default:
			one := reading(n, s.formOf)
			if one.Domain, one.AsOuter = (graph.Domain{}), false; n.Domain.IsPairs() {
				one.Domain = graph.Steps(n.Domain.Inner)
			}
			moved[i][single] = add(one)
		}
	}
	s.Nodes = nodes
	for p := range s.Ports() {
		p.Node = moved[p.Node][whole]
	}
}
