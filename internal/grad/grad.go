// Package grad appends the backward pass to a graph, so that gradients are
// fused, planned and run like any other value.
//
// A graph computes each row by itself, and a parameter's gradient is a sum over
// rows. The backward pass therefore ends in [Term]s, which the trainer sums.
package grad

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A Term is what one reader of a parameter adds to its gradient.
type Term struct {
	Parameter int
	Form      Form
	// Left and Right may each hold several runs in a row, which are summed as rows are.
	Left, Right graph.Value
	// Padding is a row of a table that gets nothing, or [graph.None].
	Padding int
}

// A Form says how a [Term] is summed.
type Form uint8

// The forms, as what they add to the gradient.
const (
	Outer Form = iota // Left[i] × Right[j] to row i and column j
	Whole             // Right to all the elements in order
	Rows              // Right to the row whose id is Left, an integer
)

// A Seed is the gradient of the loss by a value.
type Seed struct{ Of, Gradient graph.Value }

// A pass is the state of [Backward].
type pass[T dot.Float] struct {
	*graph.Builder[T]
	graph         *graph.Graph[T]      // as it was before
	trained       map[int]bool         // by parameter
	needsGradient map[graph.Value]bool // the value depends on a trained parameter
	unbounded     []bool               // by node
	gradients     map[graph.Value]graph.Value
	terms         []Term
}

// Backward adds the nodes that lead from the seeds to the terms of the trained
// parameters. Of one parameter's terms, either all are [Whole] or none is.
func Backward[T dot.Float](b *graph.Builder[T], trained map[int]bool, seeds []Seed) ([]Term, error) {
	var outputs []graph.Output
	for _, seed := range seeds {
		outputs = append(outputs, graph.Output{Value: seed.Of})
	}
	g, err := b.Finish(outputs, graph.Classifier{})
	if err != nil {
		return nil, err
	}
	p := pass[T]{Builder: b, graph: g, trained: trained, needsGradient: map[graph.Value]bool{}, gradients: map[graph.Value]graph.Value{}}
	for i, n := range g.Nodes {
		p.needsGradient[b.Value(i)] = slices.ContainsFunc(n.Operands, func(operand int) bool { return p.needsGradient[b.Value(operand)] }) ||
			slices.ContainsFunc(n.Parameters(), func(parameter *int) bool { return trained[*parameter] })
	}
	p.checkFloats()
	p.findUnbounded()
	for _, seed := range seeds {
		p.add(seed.Of, seed.Gradient)
	}
	for i := len(g.Nodes) - 1; i >= 0 && b.Err() == nil; i-- {
		s := site[T]{pass: &p, index: i, n: &g.Nodes[i], y: b.Value(i), dy: p.gradients[b.Value(i)]}
		switch rule := rules[T]()[s.n.Kind]; {
		case !p.needsGradient[s.y] || s.dy == graph.Value{}:
		case s.n.Kind == graph.Recur || s.n.Kind == graph.State:
			s.refuse("a recurrence")
		case rule == nil:
			s.refuse("a conversion to integers or categories")
		default:
			rule(s)
		}
	}
	p.checkReached()
	p.unifyForms()
	return p.terms, b.Err()
}

func (p *pass[T]) add(x, dx graph.Value) {
	if earlier, ok := p.gradients[x]; ok {
		dx = p.Combine(graph.Add, earlier, dx)
	}
	p.gradients[x] = dx
}

// unifyForms handles a parameter that is read both as a constant and as a matrix or a table.
// Its [Whole] terms become [Rows] terms, as if the constant were a lookup of all its rows.
func (p *pass[T]) unifyForms() {
	hasRows := map[int]bool{}
	for _, t := range p.terms {
		hasRows[t.Parameter] = hasRows[t.Parameter] || t.Form != Whole
	}
	for i := range p.terms {
		if t := &p.terms[i]; t.Form == Whole && hasRows[t.Parameter] {
			parameter := &p.graph.Parameters[t.Parameter]
			t.Form, t.Left = Rows, p.counting(t.Right.Width()/parameter.Columns, parameter.Rows)
		}
	}
}

// counting returns n integers that count from 0 to below a limit, and round again.
func (p *pass[T]) counting(n, limit int) graph.Value {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(i % limit)
	}
	return p.Constant(p.Ints(n, numbers...))
}

// A site is a node, with its value y and the gradient dy of the loss by that.
type site[T dot.Float] struct {
	*pass[T]
	index int
	n     *graph.Node
	y, dy graph.Value
}

func (s site[T]) operand(i int) graph.Value { return s.Value(s.n.Operands[i]) }

// propagate adds to the gradient of an operand, unless nothing trained comes before
// it. An operand that was stretched or spread gets the sum over its copies.
func (s site[T]) propagate(i int, gradient func() graph.Value) {
	x := s.operand(i)
	if !s.needsGradient[x] {
		return
	}
	dx := gradient()
	for s.Err() == nil && dx.Domain() != x.Domain() {
		dx = s.ReduceSteps(graph.Sum, dx)
	}
	if copies := dx.Width() / x.Width(); copies > 1 {
		dx = s.Reduce(graph.Sum, dx, copies, 1)
	}
	s.add(x, dx)
}

func (s site[T]) term(parameter int, form Form, left, right graph.Value) {
	if s.trained[parameter] {
		s.terms = append(s.terms, Term{parameter, form, left, right, graph.None})
	}
}

func (s site[T]) refuse(what string) graph.Value {
	return s.Fail(fmt.Errorf("%s has no gradient, so the weights before it cannot be trained: freeze them", what))
}

func (s site[T]) zeros(width int) graph.Value { return s.Literal(make([]T, width)...) }
