package lower

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

type input struct {
	name  string
	elem  ir.Type
	shape sym.Shape
}

func declaredInputs(g *ir.Graph) []input {
	features := layerWidths(g)
	var inputs []input
	for _, v := range g.Inputs {
		if err := fail.Catch(func() { inputs = append(inputs, input{v.Name, v.Type, inputShape(v, features[v.Name])}) }); err != nil {
			panic(fail.Invalid("input %.80q: %w", v.Name, err))
		}
	}
	if len(inputs) == 0 {
		panic(fail.Unsupported("the model has no input"))
	}
	return inputs
}

// layerWidths returns the number of features in each name that a layer reads.
func layerWidths(g *ir.Graph) map[string]int64 {
	stored := make(map[string]*ir.Tensor, len(g.Initializers))
	for i, t := range g.Initializers {
		stored[t.Name] = &g.Initializers[i]
	}
	widths := map[string]int64{}
	for _, n := range g.Nodes {
		if n.Op != "MatMul" && n.Op != "Gemm" || len(n.Inputs) < 2 {
			continue
		}
		if w := stored[n.Inputs[1]]; w != nil && len(w.Dims) == 2 {
			widths[n.Inputs[0]] = w.Dims[0]
			if (&attributes{list: n.Attributes}).flag("transB", false) {
				widths[n.Inputs[0]] = w.Dims[1]
			}
		}
	}
	return widths
}

// inputShape takes the number of features from a layer if the file leaves it open.
func inputShape(v ir.ValueInfo, features int64) sym.Shape {
	dims := slices.Clone(v.Dims)
	switch {
	case v.Type == ir.Undefined:
		panic(fail.Unsupported("it must be a tensor, not a sequence or a map"))
	case v.Type.Size() == 0 && v.Type != ir.String:
		panic(fail.Unsupported("it must be a tensor of numbers or text, not of %v", v.Type))
	case dims == nil && features == 0:
		panic(fail.Unsupported("it has no shape: export the model with the size of every axis but the batch"))
	case dims == nil:
		dims = []int64{ir.Dynamic, features}
	case len(dims) > 1 && dims[len(dims)-1] == ir.Dynamic && features > 0:
		dims[len(dims)-1] = features
	}
	s := sym.FixedShape(dims)
	for axis, d := range dims {
		if d == ir.Dynamic {
			s[axis] = sym.Int{N: 1, Unknowns: 1 << axis}
		}
	}
	return s.Checked()
}

func (l *lowerer) defineInputs(inputs []input) {
	for i, in := range inputs {
		p := l.inputs[i]
		if p.IsEmpty() {
			l.define(in.name, empty(in.elem, p.Shape))
			continue
		}
		t := l.computed(in.elem, p, l.Input(in.name, fieldType(in.elem), p.Width))
		l.define(in.name, t)
		l.notePrecision(t)
	}
}

func fieldType(elem ir.Type) graph.Type {
	switch {
	case elem == ir.String:
		return graph.Text
	case elem == ir.Bool:
		return graph.Bool
	case elem.IsInteger():
		return graph.Int
	}
	return graph.Float
}
