package fuse

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// A polynomial has at [i][j] the coefficient of xⁱ·gʲ, for some value x and a gate g.
// Exporters order and group the terms of a formula as they like, and
// multiplying it out gives all their spellings one form.
type polynomial [4][2]float64

var (
	justX      = polynomial{1: {1, 0}}
	justGate   = polynomial{0: {0, 1}}
	xTimesGate = polynomial{1: {0, 1}}
	geluOuter  = polynomial{1: {0.5, 0.5}}
)

// sqrt2OverPi is √(2/π).
const sqrt2OverPi = math.Sqrt2 / math.SqrtPi

// gatedForms are the activations that equal outer(x, gate(inner(x))).
var gatedForms = []struct {
	activation, gate graph.Activation
	outer, inner     polynomial
}{
	{graph.Named("silu"), sigmoid, xTimesGate, justX},
	{graph.Named("hard_swish"), graph.Named("hard_sigmoid", 1.0/6, 0.5), xTimesGate, justX},
	{graph.Named("gelu"), graph.Named("erf"), geluOuter, polynomial{1: {1 / math.Sqrt2}}},
	{graph.Named("gelu"), graph.Named("erf"), polynomial{1: {0.5, -0.5}}, polynomial{1: {-1 / math.Sqrt2}}}, // by way of erfc
	{graph.Named("gelu_tanh"), tanh, geluOuter, polynomial{1: {sqrt2OverPi}, 3: {0.044715 * sqrt2OverPi}}},
}

// gatedActivation finds GELU, SiLU, HardSwish and Mish.
func (f *fuser[T]) gatedActivation(i int) (graph.Node, bool) {
	if f.Nodes[i].Kind != graph.Combine {
		return graph.Node{}, false
	}
	e := expansion[T]{fuser: f, x: -1, gate: -1}
	outer, ok := e.arithmetic(i)
	if !ok || e.x < 0 || e.gate < 0 {
		return graph.Node{}, false
	}
	gate := f.Nodes[e.gate]
	argument := gate.Operands[0]
	if gate.Activation == tanh && f.isApplied(argument, softplus, e.x) && f.uses[argument] == 1 {
		return f.apply(mish, e.x), outer == xTimesGate
	}
	inner, ok := e.expand(argument)
	for _, form := range gatedForms {
		if ok && gate.Activation == form.gate && outer.near(form.outer, epsilon[T]()) && inner.near(form.inner, epsilon[T]()) {
			return f.apply(form.activation, e.x), true
		}
	}
	return graph.Node{}, false
}

// An expansion multiplies out a formula. It goes through arithmetic that nothing
// else reads. Of the nodes at which it stops, one with a single reader is the
// gate and one with several is x, and there must be no others.
type expansion[T dot.Float] struct {
	*fuser[T]
	x, gate int // -1 until found
	visited int
}

// maxExpanded is the arithmetic in the longest formula, with some to spare.
const maxExpanded = 12

func (e *expansion[T]) expand(i int) (polynomial, bool) {
	switch kind := e.Nodes[i].Kind; {
	case kind == graph.Constant:
		k, ok := e.scalar(i)
		return polynomial{{k}}, ok
	case e.uses[i] > 1 && (e.x < 0 || e.x == i):
		e.x = i
		return justX, true
	case e.uses[i] == 1 && kind == graph.Apply && e.Nodes[i].Activation == neg && e.mayVisit():
		p, ok := e.expand(e.Nodes[i].Operands[0])
		return polynomial{}.plus(p, -1), ok
	case e.uses[i] == 1 && kind == graph.Apply && e.gate < 0:
		e.gate = i
		return justGate, true
	case e.uses[i] == 1 && kind == graph.Combine:
		return e.arithmetic(i)
	}
	return polynomial{}, false
}

func (e *expansion[T]) mayVisit() bool {
	e.visited++
	return e.visited <= maxExpanded
}

func (e *expansion[T]) arithmetic(i int) (polynomial, bool) {
	if !e.mayVisit() {
		return polynomial{}, false
	}
	n := &e.Nodes[i]
	a, okA := e.expand(n.Operands[0])
	b, okB := e.expand(n.Operands[1])
	switch {
	case !okA || !okB:
	case n.Operator == graph.Add:
		return a.plus(b, 1), true
	case n.Operator == graph.Sub:
		return a.plus(b, -1), true
	case n.Operator == graph.Mul:
		return a.times(b)
	case n.Operator == graph.Div && b == polynomial{{b[0][0]}}:
		return a.times(polynomial{{1 / b[0][0]}})
	}
	return polynomial{}, false
}

// plus returns p + k·q. The conversion keeps arm64 from fusing, and so from finding other matches.
func (p polynomial) plus(q polynomial, k float64) polynomial {
	for i := range p {
		for j := range p[i] {
			p[i][j] += float64(k * q[i][j])
		}
	}
	return p
}

// times fails if the product has higher powers than a polynomial holds.
func (p polynomial) times(q polynomial) (product polynomial, ok bool) {
	for i := range p {
		for j, k := range p[i] {
			if k == 0 {
				continue
			}
			raised, ok := q.raised(i, j)
			if !ok {
				return product, false
			}
			product = product.plus(raised, k)
		}
	}
	return product, true
}

// raised returns p·xⁱ·gʲ.
func (p polynomial) raised(i, j int) (product polynomial, ok bool) {
	for m := range p {
		for n, k := range p[m] {
			if k == 0 {
				continue
			}
			if m+i >= len(p) || n+j >= len(p[m]) {
				return product, false
			}
			product[m+i][n+j] = k
		}
	}
	return product, true
}

// near allows for the rounding of a formula's constants, and for no more.
func (p polynomial) near(want polynomial, epsilon float64) bool {
	for i := range p {
		for j, k := range p[i] {
			if !(math.Abs(k-want[i][j]) <= 2*epsilon*math.Abs(want[i][j])) {
				return false
			}
		}
	}
	return true
}
