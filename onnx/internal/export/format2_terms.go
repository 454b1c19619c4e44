package export

import (
	"fmt"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A term stands for an expression in operators, such as "t12". Equal expressions
// are one term, whatever a file calls them and wherever it has them.
type term string

// terms gives each expression its term.
type terms struct {
	floatType   ir.Type
	known       map[string]term     // by the text of the expression
	named       map[string]term     // the tensors of the file
	isParameter map[*ir.Tensor]bool // these go by their names, and other constants by their contents
	sigmoids    map[term]bool       // in float64, a product reads each through an Abs
}

func newTerms(float ir.Type) *terms {
	return &terms{float, map[string]term{}, map[string]term{}, map[*ir.Tensor]bool{}, map[term]bool{}}
}

func (s *terms) intern(key string) term {
	if s.known[key] == "" {
		s.known[key] = term(fmt.Sprint("t", len(s.known)))
	}
	return s.known[key]
}

func (s *terms) contents(t *ir.Tensor) term {
	return s.intern(fmt.Sprintf("constant %d %d %q ", t.Type, t.Dims, t.Strings) + string(t.Data))
}

func (s *terms) list(values ...int) term {
	return s.contents(ir.IntTensor(ir.Int64, int64s(len(values)), values...))
}

func (s *terms) operator(op string, inputs []term, attributes []ir.Attribute) term {
	if op == "Identity" && len(inputs) == 1 {
		return inputs[0]
	}
	var settings []string
	for _, a := range attributes {
		if a.Tensor != nil {
			a.Strings = []string{string(s.contents(a.Tensor))}
		}
		settings = append(settings, fmt.Sprint(a.Name, a.Floats, a.Ints, a.Strings))
	}
	t := s.intern(fmt.Sprintf("%q %v %q", op, inputs, settings))
	s.sigmoids[t] = op == "Sigmoid"
	return t
}

// second returns the second result of an operator.
func (s *terms) second(first term) term { return s.intern("second " + string(first)) }

// readFile finds the term of each tensor in a file.
func (s *terms) readFile(g *ir.Graph) {
	define := func(name string, t term) {
		require(name != "" && s.named[name] == "")
		s.named[name] = t
	}
	for _, in := range g.Inputs {
		define(in.Name, s.intern("named "+in.Name))
	}
	for i := range g.Initializers {
		if t := &g.Initializers[i]; s.isParameter[t] {
			define(t.Name, s.intern("named "+t.Name))
		} else {
			define(t.Name, s.contents(t))
		}
	}
	for _, n := range g.Nodes {
		require(n.Domain == either(isML(n.Op), mlDomain, "") && (len(n.Outputs) == 1 || len(n.Outputs) == 2))
		var inputs []term
		for _, name := range n.Inputs {
			require(s.named[name] != "")
			inputs = append(inputs, s.named[name])
		}
		t := s.operator(n.Op, inputs, n.Attributes)
		if define(n.Outputs[0], t); len(n.Outputs) == 2 {
			define(n.Outputs[1], s.second(t))
		}
	}
}

// of returns the term of a formula, after fmt has put terms, numbers and lists into it.
func (s *terms) of(formula string, values ...any) term {
	return s.evaluate(graph.Formula(fmt.Sprintf(formula, values...)), 0)
}

// evaluate needs the width of the rows only for a formula that has an Erf.
func (s *terms) evaluate(f graph.Formula, width int) term {
	op, operands, settings := parseCall(f)
	if t := literal(op, s.floatType); t != nil {
		return s.contents(t)
	} else if operands == nil {
		return term(op)
	}
	var inputs []term
	var attributes []ir.Attribute
	for _, operand := range operands {
		inputs = append(inputs, s.evaluate(operand, width))
	}
	for _, setting := range settings {
		attributes = append(attributes, setting.attribute(s.floatType))
	}
	if op == "Erf" && s.floatType == ir.Float64 {
		return s.reshape(s.erf(s.reshape(inputs[0], 1)), width)
	}
	for i, x := range inputs {
		if op == "Mul" && s.floatType == ir.Float64 && s.sigmoids[x] {
			inputs[i] = s.of("Abs(%v)", x)
		}
	}
	return s.operator(op, inputs, attributes)
}

func (s *terms) erf(column term) term {
	steps := make([]float64, 24)
	for i := range steps {
		steps[i] = float64(i+1) / 4
	}
	return s.of("Div(Add(%[1]v, ReduceSum(Mul(Sin(Mul(%[1]v, Mul(%[2]v, 2))), Div(Exp(Neg(Mul(%[2]v, %[2]v))), %[2]v)), [1])), %[3]v)",
		s.of("Clip(%v, -6, 6)", column), s.contents(ir.FloatTensor(s.floatType, int64s(1, len(steps)), steps...)), 2*math.Pi)
}

// reshape gives x the axes dims, after a first one that takes what is left.
func (s *terms) reshape(x term, dims ...int) term {
	return s.of("Reshape(%v, %v)", x, append([]int{-1}, dims...))
}

// regroup cuts rows of one width into rows of another.
func (s *terms) regroup(x term, from, to int) term {
	if from == to {
		return x
	}
	return s.reshape(x, to)
}
