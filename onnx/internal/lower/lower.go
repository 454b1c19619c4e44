// Package lower turns the operators of an ONNX model into a graph over rows.
// The model must have been through package upgrade, so each operator has one form.
//
// A file does not say what a row is, so [Model] tries one meaning after another (model.go, batching*.go,
// open_axes.go, offsets.go, fixed_steps.go), guided by why the last was refused (refusals.go).
// For each, a [lowerer] walks the nodes (lower.go, scope.go, call*.go). The other files are layers:
//
//	op_*.go         operators: functions of a [call], listed in operators.go
//	tensor*.go      operations on tensors, which know nothing of nodes and attributes
//	builder*.go     operations on the graph's values, which know nothing of shapes
//	form_*.go       special forms of a tensor, for what exporters write about the batch itself
//	classifier*.go  labels, and how they are found again from scores
//	quantize*.go    quantised operators, and the integer layers that they become
//
// Sizes, lengths, and where rows lie in a tensor, are in package sym.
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
	lengths sym.Lengths
	model   *ir.Model
	scope   *scope
	budget  *budget
	charged int // the nodes of the graph that the budget has paid for
	found   findings

	// What earlier nodes have made, for later ones to share or to recognise.
	shared      sharedConstants
	quantized   quantizedValues
	rankedLike  ranking
	tableSlices memo[*tensor, tableSlice]
	afterLayer  memo[graph.Value, bool]
}

// findings are what a lowering learns about a model, beside its graph.
type findings struct {
	precision  modelfile.Precision // the widest type in which it computes
	deferred   []deferredFault
	movedBatch string // the last node to put another axis before the batch
	// prefersBatchOfOne tells that steps had to be put back into a row, because the batch is not 1.
	prefersBatchOfOne bool
}

func newLowerer(b eitherBuilder, rows batching, m *ir.Model, left *budget) *lowerer {
	return &lowerer{
		builder: builder{b}, batching: rows, lengths: sym.Lengths{Table: b}, model: m,
		scope: &scope{tensors: map[string]*tensor{}}, budget: left, rankedLike: ranking{},
	}
}

// graph lowers a graph whose inputs are defined, and returns its outputs.
func (l *lowerer) graph(g *ir.Graph) []*tensor {
	for i, t := range g.Initializers {
		l.define(t.Name, l.storedConstant(&g.Initializers[i], initializer))
	}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		fail.Within(describe(n), func() { l.lowerNode(n) })
	}
	results := make([]*tensor, len(g.Outputs))
	for i, v := range g.Outputs {
		results[i] = l.lookUp(v.Name)
	}
	return results
}

// describe names a node in an error.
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

func (l *lowerer) lowerNode(n *ir.Node) {
	defer l.NameNodes(nameOf(n))()
	op, known := findOperator(n)
	if !known {
		fail.Check(missingOperators(&l.model.Graph, selectable(&l.model.Graph)))
	}
	c, results := l.newCall(n, op).lower()
	c.checkAllRead()
	// PyTorch casts to float64 just to ask IsInf, whose answer is the same in any precision.
	if n.Op != "IsInf" {
		l.notePrecision(c.in...)
	}
	if movedRows := func(t *tensor) bool { return t != nil && t.Outer > 1 }; movedRows(results[0]) && !slices.ContainsFunc(c.in, movedRows) {
		l.found.movedBatch = describe(n)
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

// notePrecision records the types of floats that the model takes or computes with.
func (l *lowerer) notePrecision(tensors ...*tensor) {
	for _, t := range tensors {
		if t != nil && !t.isConstant() && t.value.Type() == graph.Float {
			l.found.precision = max(l.found.precision, t.elem.Precision())
		}
	}
}
