// Package lower turns the operators of an ONNX model into a graph over rows.
//
// The model must have been through package upgrade, so each operator has one form.
package lower

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A lowerer turns ONNX nodes into a graph, for one choice of what a row is.
type lowerer struct {
	builder
	layout
	opset  int64
	budget *budget
	scope  *scope

	precision  modelfile.Precision
	movedBatch *ir.Node // the last to put another axis before the batch
	constants  map[*ir.Tensor]*constant
	parameters map[parameterKey]int
	matrices   map[stackedMatrix]*constant

	// What is known about values.
	quantized   quantizedValues
	layers      map[graph.Value]layer       // those that can still take a bias
	learned     map[graph.Value]bool        // whether weights that are trained lead to it
	negationOf  map[graph.Value]graph.Value // from a condition to its opposite
	notNegative map[graph.Value]bool        // neither below zero nor -0
	rankedLike  map[graph.Value]graph.Value // from normalised scores to the first that had their order
	partOf      map[graph.Value]graph.Value // from a range of columns to the value it was cut from
}

// A scope holds the names of one graph. Those of a subgraph end with it.
type scope struct {
	tensors map[string]*tensor // nil for an optional output that is not computed
	parent  *scope
}

func newLowerer(b builder, rows layout, opset int64, left *budget) *lowerer {
	return &lowerer{
		builder: b, layout: rows, opset: opset, budget: left,
		scope:     &scope{tensors: map[string]*tensor{}},
		constants: map[*ir.Tensor]*constant{}, parameters: map[parameterKey]int{}, matrices: map[stackedMatrix]*constant{},
		layers: map[graph.Value]layer{}, learned: map[graph.Value]bool{},
		negationOf: map[graph.Value]graph.Value{}, notNegative: map[graph.Value]bool{},
		rankedLike: map[graph.Value]graph.Value{}, partOf: map[graph.Value]graph.Value{},
	}
}

var precisions = map[ir.Type]modelfile.Precision{
	ir.Float16: modelfile.Float16, ir.BFloat16: modelfile.BFloat16, ir.Float32: modelfile.Float32, ir.Float64: modelfile.Float64,
}

// Precision returns the precision of a floating-point type, and 0 for any other.
func Precision(t ir.Type) modelfile.Precision { return precisions[t] }

// graph lowers a graph whose inputs are defined, and returns its outputs.
func (l *lowerer) graph(g *ir.Graph) []*tensor {
	for i, t := range g.Initializers {
		l.define(t.Name, l.storedConstant(&g.Initializers[i], initializer))
	}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if err := catch(func() { l.node(n) }); err != nil {
			panic(invalid("%s: %w", describe(n), err))
		}
	}
	results := make([]*tensor, len(g.Outputs))
	for i, v := range g.Outputs {
		results[i] = l.lookUp(v.Name)
	}
	return results
}

// subgraph lowers the body of a loop or a branch, which sees the names around it.
func (l *lowerer) subgraph(g *ir.Graph, arguments ...*tensor) []*tensor {
	if len(g.Inputs) != len(arguments) {
		panic(invalid("its subgraph has %d inputs, not %d", len(g.Inputs), len(arguments)))
	}
	l.budget.spend(1+len(g.Nodes), stepBytes)
	l.scope = &scope{map[string]*tensor{}, l.scope}
	defer func() { l.scope = l.scope.parent }()
	for i, v := range g.Inputs {
		l.define(v.Name, arguments[i])
	}
	return l.graph(g)
}

func describe(n *ir.Node) string {
	if n.Name == "" && len(n.Outputs) > 0 {
		return fmt.Sprintf("the %.80s that computes %.80q", n.Op, n.Outputs[0])
	}
	return fmt.Sprintf("%.80s node %.80q", n.Op, n.Name)
}

func (l *lowerer) node(n *ir.Node) {
	op, known := findOperator(n)
	if !known {
		check(&ir.UnsupportedError{Operators: []string{printableName(n)}})
	}
	c := l.newCall(n, op)
	var results []*tensor
	if c.folds(op) {
		results = fold(c, op)
	} else {
		results = c.run(op)
	}
	c.checkAllRead()
	// PyTorch casts to float64 just to ask IsInf, whose answer is the same in any precision.
	if n.Op != "IsInf" {
		l.notePrecision(c.in...)
	}
	if movedRows := func(t *tensor) bool { return t != nil && t.runs > 1 }; movedRows(results[0]) && !slices.ContainsFunc(c.in, movedRows) {
		l.movedBatch = n
	}
	if len(n.Outputs) > len(results)+op.skipped {
		panic(invalid("it has %d outputs", len(n.Outputs)))
	}
	for i, name := range n.Outputs {
		switch {
		case name == "":
		case i < len(results):
			l.define(name, results[i])
		default:
			l.define(name, nil)
		}
	}
}

func (l *lowerer) define(name string, t *tensor) {
	l.budget.spend(1, nameBytes)
	if _, taken := l.scope.tensors[name]; taken {
		panic(invalid("%.80q is defined twice", name))
	}
	l.scope.tensors[name] = t
	if t == nil || t.isConstant() {
		return
	}
	// A tensor that transposes steps taken for rows: try a layout in which they are one row.
	if t.runs > 1 && t.rank() > 2 && !l.widest {
		panic(mixesRows)
	}
}

// notePrecision records the types of floats that the model takes or computes with.
func (l *lowerer) notePrecision(tensors ...*tensor) {
	for _, t := range tensors {
		if t != nil && !t.isConstant() && t.value.Type() == graph.Float {
			l.precision = max(l.precision, precisions[t.elem])
		}
	}
}

func (s *scope) find(name string) (t *tensor, defined bool) {
	for ; s != nil && !defined; s = s.parent {
		t, defined = s.tensors[name]
	}
	return t, defined
}

func (l *lowerer) lookUp(name string) *tensor {
	l.budget.spend(1, nameBytes)
	t, defined := l.scope.find(name)
	switch {
	case !defined:
		panic(invalid("nothing earlier computes %.80q: the graph has a cycle, a gap or nodes out of order", name))
	case t == nil:
		panic(unsupported("%.80q is a training output of a Dropout or a LayerNormalization, which is not supported", name))
	}
	return t
}
