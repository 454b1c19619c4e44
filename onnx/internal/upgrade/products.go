package upgrade

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A productFinder rewrites the integer products of one graph that are wanted as
// floats. The nodes that it bypasses are left for [Prune].
type productFinder struct {
	*rewriter
	producers map[string]*ir.Node
	lists     map[string]bool // the constants that have at most one axis
}

func (r *rewriter) findProducts(g *ir.Graph) {
	if !slices.ContainsFunc(g.Nodes, func(n ir.Node) bool { return n.Op == "MatMulInteger" || n.Op == "ConvInteger" }) {
		return
	}
	f := productFinder{r, map[string]*ir.Node{}, map[string]bool{}}
	for _, t := range g.Initializers {
		f.lists[t.Name] = len(t.Dims) <= 1
	}
	r.out = nil
	for i, n := range g.Nodes {
		e := &edit{r, n}
		if n.Domain == "" && len(n.Outputs) > 0 {
			f.producers[n.Outputs[0]] = &g.Nodes[i]
			f.rewrite(e)
		}
		r.out = append(r.out, e.Node)
	}
	g.Nodes = r.out
}

// producer returns the node that computes a name, if it is the operator with at least so many inputs.
func (f *productFinder) producer(name, op string, inputs int) *edit {
	if n := f.producers[name]; n != nil && n.Op == op && len(n.Inputs) >= inputs {
		return &edit{Node: *n}
	}
	return nil
}

// cast returns the node of an operator whose result, cast to float32, has the name.
func (f *productFinder) cast(name, op string) *edit {
	cast := f.producer(name, "Cast", 1)
	if cast == nil {
		return nil
	}
	if to := cast.index("to", ir.KindInt); to < 0 || cast.Attributes[to].Ints[0] != int64(ir.Float32) {
		return nil
	}
	return f.producer(cast.Inputs[0], op, 2)
}

// factors returns the operands of a MatMulInteger or a ConvInteger, which has no scales of its own.
func (e *edit) factors(scaleA, scaleB string) (a, b operand) {
	return operand{e.input(0), scaleA, e.input(2)}, operand{e.input(1), scaleB, e.input(3)}
}

func (f *productFinder) rewrite(e *edit) {
	become := func(p *edit, rowScale, weightScale string) {
		e.Attributes = nil
		a, b := p.factors(rowScale, weightScale)
		e.product(a, b, "")
	}
	switch {
	case e.Op == "Constant" && len(e.Attributes) == 1 && e.Attributes[0].Tensor != nil:
		f.lists[e.Outputs[0]] = len(e.Attributes[0].Tensor.Dims) <= 1
	case e.Op == "Cast":
		if p := f.cast(e.Outputs[0], "MatMulInteger"); p != nil {
			one := e.scalar(1)
			become(p, one, one)
		} else if conv := f.cast(e.Outputs[0], "ConvInteger"); conv != nil {
			e.becomeConv(conv)
		}
	case e.Op == "Mul" && len(e.Inputs) == 2:
		// This is the product times (the scale of the row × the scale of the weights).
		p := cmp.Or(f.cast(e.Inputs[0], "MatMulInteger"), f.cast(e.Inputs[1], "MatMulInteger"))
		scales := cmp.Or(f.producer(e.Inputs[0], "Mul", 2), f.producer(e.Inputs[1], "Mul", 2))
		if p == nil || scales == nil {
			return
		}
		dynamic := f.producer(p.Inputs[0], "DynamicQuantizeLinear", 1)
		for i, scale := range scales.Inputs[:2] {
			if other := scales.Inputs[1-i]; dynamic != nil && slices.Index(dynamic.Outputs, scale) == 1 && f.lists[other] {
				become(p, scale, other)
				return
			}
		}
	}
}
