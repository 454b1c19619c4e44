// Package lower turns the operators of an ONNX model into a graph over rows.
// The model must have been through package upgrade, so each operator has one form.
//
// [Model] chooses what a row is (batching.go, open_axes.go, offsets.go, fixed_steps.go)
// and walks the nodes (lower.go). The other files are layers:
//
//	op_*.go         operators: functions of a [call], listed in operators.go
//	tensor*.go      operations on tensors, which know nothing of nodes and attributes
//	form_*.go       special forms of a tensor, for what exporters write about the batch itself
//	classifier*.go  labels, and how they are found again from scores
//	quantize*.go    quantised operators, and the integer layers that they become
//
// Sizes, and where rows lie in a tensor, are in package sym.
package lower

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A lowerer turns ONNX nodes into a graph, for one choice of what a row is.
type lowerer struct {
	builder
	batching
	model  *ir.Model
	budget *budget
	scope  *scope
	inScan bool

	precision  modelfile.Precision
	deferred   []deferredFault
	charged    int      // the nodes of the graph that have been paid for
	movedBatch *ir.Node // the last to put another axis before the batch
	inAllTurns bool     // a loop's counter is the vector of all its values; see [loop.filtered]
	constants  map[*ir.Tensor]*constant
	parameters map[parameterKey]int
	matrices   map[stackedMatrix]*constant

	// prefersBatchOfOne tells that steps had to be put back into a row, because the batch is not 1.
	prefersBatchOfOne bool

	slices     map[*tensor]tableSlice
	afterLayer map[graph.Value]bool // the answers of followsLayer
	quantized  quantizedValues
	rankedLike ranking
}

// A scope holds the names of one graph. Those of a subgraph end with it.
type scope struct {
	tensors map[string]*tensor // nil for an optional output that is not computed
	parent  *scope
}

func newLowerer(b builder, rows batching, m *ir.Model, left *budget) *lowerer {
	return &lowerer{
		builder: b, batching: rows, model: m, budget: left,
		scope:     &scope{tensors: map[string]*tensor{}},
		constants: map[*ir.Tensor]*constant{}, parameters: map[parameterKey]int{}, matrices: map[stackedMatrix]*constant{},
		afterLayer: map[graph.Value]bool{}, rankedLike: ranking{},
	}
}

// graph lowers a graph whose inputs are defined, and returns its outputs.
func (l *lowerer) graph(g *ir.Graph) []*tensor {
	for i, t := range g.Initializers {
		l.define(t.Name, l.storedConstant(&g.Initializers[i], initializer))
	}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		fail.Within(describe(n), func() { l.node(n) })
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
		panic(fail.Invalid("its subgraph has %d inputs, not %d", len(g.Inputs), len(arguments)))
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

// nameOf returns a node's name, or else that of its result.
func nameOf(n *ir.Node) string {
	if n.Name == "" && len(n.Outputs) > 0 {
		return n.Outputs[0]
	}
	return n.Name
}

func (l *lowerer) node(n *ir.Node) {
	defer l.NameNodes(nameOf(n))()
	op, known := findOperator(n)
	if !known {
		fail.Check(missingOperators(&l.model.Graph, selectable(&l.model.Graph)))
	}
	c, results := l.lowerCall(n, op)
	c.checkAllRead()
	// PyTorch casts to float64 just to ask IsInf, whose answer is the same in any precision.
	if n.Op != "IsInf" {
		l.notePrecision(c.in...)
	}
	if movedRows := func(t *tensor) bool { return t != nil && t.Outer > 1 }; movedRows(results[0]) && !slices.ContainsFunc(c.in, movedRows) {
		l.movedBatch = n
	}
	if len(n.Outputs) > len(results)+op.skipped {
		panic(fail.Invalid("it has %d outputs", len(n.Outputs)))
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
		panic(fail.Invalid("%.80q is defined twice", name))
	}
	l.scope.tensors[name] = t
	if t == nil || t.isConstant() {
		return
	}
	// With each step as a row, [N,5,4] transposed to [4,N,5] would put the rows in the middle of
	// a tensor that is meant to have steps. A wider batching reads it as the file does.
	if t.Outer > 1 && t.Rank() > 2 && !l.widest {
		panic(sym.MixesRows)
	}
}

// notePrecision records the types of floats that the model takes or computes with.
func (l *lowerer) notePrecision(tensors ...*tensor) {
	for _, t := range tensors {
		if t != nil && !t.isConstant() && t.value.Type() == graph.Float {
			l.precision = max(l.precision, t.elem.Precision())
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
		panic(fail.Invalid("nothing earlier computes %.80q: the graph has a cycle, a gap or nodes out of order", name))
	case t == nil:
		panic(fail.Unsupported("%.80q is a training output of a Dropout or a LayerNormalization, or the indices of a MaxPool, which are not supported", name))
	case l.inScan && t.HasSteps():
		panic(fail.Unsupported("%.80q has an open axis, which is not supported within a Scan", name))
	}
	return t
}
