// Package lower turns the operators of an ONNX model into a graph over rows.
package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A lowerer turns ONNX nodes into a forward graph, for one choice of what a row is.
type lowerer struct {
	builder
	layout
	opset  int64
	budget *budget

	tensors   map[string]*tensor
	precision modelfile.Precision
	// rankedLike leads from normalised scores back to the first ones that had their order.
	rankedLike map[forward.Value]forward.Value
	// partOf leads from a range of columns back to the value it was cut from.
	partOf map[forward.Value]forward.Value
}

func newLowerer(g builder, rows layout, opset int64, b *budget) *lowerer {
	return &lowerer{
		builder: g, layout: rows, opset: opset, budget: b,
		tensors:    map[string]*tensor{},
		rankedLike: map[forward.Value]forward.Value{},
		partOf:     map[forward.Value]forward.Value{},
	}
}

// Model builds the model's graph with the narrowest rows that no operator mixes.
func Model[T dot.Float](src *ir.Model, fileBytes int64) (_ *forward.Graph[T], out forward.Value, info Info, err error) {
	inputs, err := declaredInputs(src)
	if err != nil {
		return nil, out, info, err
	}
	layouts, err := rowLayouts(inputs)
	for _, rows := range layouts {
		g := newGraph[T](rows.width)
		l := newLowerer(g, rows, src.Opsets[""], newBudget(fileBytes))
		if err = l.graph(src, inputs); err == nil {
			out, info, err = l.outputs(src.Outputs)
		}
		if !errors.Is(err, ErrMixesRows) {
			return g.Graph, out, info, err
		}
	}
	return nil, out, info, err
}

func (l *lowerer) graph(m *ir.Model, inputs []input) error {
	for i, in := range inputs {
		f := l.fields[i]
		value := l.columns(l.Input(), f.Offset, f.Offset+f.Width)
		if err := l.define(in.name, &tensor{elem: in.elem, shape: in.shape, width: f.Width, value: value}); err != nil {
			return fmt.Errorf("input %.80q: %w", in.name, err)
		}
	}
	for i := range m.Initializers {
		t, err := l.storedConstant(&m.Initializers[i])
		if err != nil {
			return err
		}
		if err := l.define(t.name, t); err != nil {
			return err
		}
	}
	for i := range m.Nodes {
		if err := l.node(&m.Nodes[i]); err != nil {
			return fmt.Errorf("%s: %w", describe(&m.Nodes[i]), err)
		}
	}
	return nil
}

func describe(n *ir.Node) string {
	if n.Name == "" && len(n.Outputs) > 0 {
		return fmt.Sprintf("the %s that computes %.80q", n.Op, n.Outputs[0])
	}
	return fmt.Sprintf("%s node %.80q", n.Op, n.Name)
}

func (l *lowerer) node(n *ir.Node) error {
	op, _ := findOperator(n)
	c, err := l.newCall(n, op)
	if err != nil {
		return err
	}
	run := op.lower
	if op.traits&numeric != 0 && c.allConstant() && !c.allIntegers() {
		run = func(c *call) (*tensor, error) { return fold(c, op.lower) }
	}
	first, err := run(c)
	// A wrong attribute is the cause of whatever else went wrong.
	if err := cmp.Or(c.fault, err, l.Err(), c.checkAllRead(l.opset)); err != nil {
		return err
	}
	results := slices.Insert(c.moreResults, 0, first)
	if len(n.Outputs) > len(results)+op.skipped {
		return fmt.Errorf("it has %d outputs", len(n.Outputs))
	}
	for i, name := range n.Outputs {
		var t *tensor
		if i < len(results) {
			t = results[i]
		}
		if name == "" {
			continue
		}
		if err := l.define(name, t); err != nil {
			return err
		}
	}
	return nil
}

// define gives a name its tensor: nil for an optional output that is not computed.
func (l *lowerer) define(name string, t *tensor) error {
	if _, taken := l.tensors[name]; taken {
		return fmt.Errorf("%.80q is defined twice", name)
	}
	l.tensors[name] = t
	if t == nil || t.isConstant() {
		return l.Err()
	}
	l.precision = max(l.precision, precisions[t.elem])
	return cmp.Or(l.budget.spend(t.width, numberBytes), l.Err())
}

func (l *lowerer) lookUp(name string) (*tensor, error) {
	t, defined := l.tensors[name]
	switch {
	case !defined:
		return nil, fmt.Errorf("nothing earlier computes %.80q: the graph has a cycle, a gap or nodes out of order", name)
	case t == nil:
		return nil, fmt.Errorf("%.80q is a training output of a Dropout or a LayerNormalization, which is not supported", name)
	}
	// Reading a constant costs time even where it costs no memory.
	return t, cmp.Or(l.budget.spend(len(t.data), 1), l.budget.spend(len(t.ints)+len(t.texts), integerBytes))
}
