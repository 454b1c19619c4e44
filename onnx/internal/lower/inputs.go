package lower

import (
	"fmt"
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
	names []string // the file's, for each axis

	offsets *offsets // if it has those of bags
	isBag   bool     // offsets cut its first axis
}

func declaredInputs(g *ir.Graph) []input {
	features := settledWidths(g)
	var inputs []input
	for _, v := range g.Inputs {
		fail.Within(fmt.Sprintf("input %.80q", v.Name), func() {
			s := inputShape(v, features[v.Name])
			inputs = append(inputs, input{name: v.Name, elem: v.Type, shape: s, names: append(slices.Clone(v.DimNames), make([]string, len(s)-len(v.DimNames))...)})
		})
	}
	if len(inputs) == 0 {
		panic(fail.Unsupported("the model has no input"))
	}
	markBags(g, inputs)
	return inputs
}

// inputShape takes the number of features from its readers if the file leaves it open.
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
		if in.offsets != nil {
			continue
		}
		p := l.placeInput(i, in)
		if p.IsEmpty() {
			l.define(in.name, empty(in.elem, p.Shape))
			continue
		}
		t := l.computed(in.elem, p, l.InputSteps(in.name, fieldType(in.elem), p.Width, p.Steps[0].Axis, max(p.Steps[0].Outer, 1)))
		if l.isShared(inputs, i) {
			l.ShareInput()
		}
		l.define(in.name, l.allInFixedSteps(t))
		l.notePrecision(t)
	}
	for _, in := range inputs {
		if in.offsets != nil {
			l.define(in.name, l.offsetsOfOneBag(in))
		}
	}
}

// isShared reports whether an input lacks a batch that others have, as a user [1,8] does beside items [N,6].
func (l *lowerer) isShared(inputs []input, i int) bool {
	if l.open.names == nil {
		return !l.inputs[i].HasRows() && l.batch.Size() != sym.One
	}
	hasBatch := func(i int) bool {
		return inputs[i].isBag || slices.ContainsFunc(inputs[i].shape.AxesFrom(0), func(axis int) bool { return !inputs[i].shape[axis].IsFixed() && l.open.names[i][axis] == "" })
	}
	for other := 0; other < len(inputs) && !hasBatch(i); other++ {
		if hasBatch(other) {
			return true
		}
	}
	return false
}

func (l *lowerer) placeInput(i int, in input) sym.Placement {
	if l.open.names == nil {
		return l.inputs[i]
	}
	s := slices.Clone(in.shape)
	for axis, name := range l.open.names[i] {
		if name != "" {
			s[axis] = sym.Length(l.GivenAxis(name))
		} else if !s[axis].IsFixed() {
			s[axis] = sym.One
		}
	}
	l.checkBuilder()
	if open := slices.DeleteFunc(slices.Clone(l.open.names[i]), func(name string) bool { return name == "" }); len(open) > 1 {
		panic(fail.Unsupported("input %.80q has the open axes %.80q, but can have only one: export the model with the size of the others", in.name, open))
	}
	return sym.WithSteps(s)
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
