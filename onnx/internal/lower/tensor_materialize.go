package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// materialize returns t as a computed tensor whose value has the given type.
//
// The type of a value need not be that of the tensor. Integers stay floats while
// that is exact: positions, comparisons and their sums, truncated floats. A row
// of NaN then gives NaN, where a conversion would fail the call. And integers
// that are cast to float64 stay integers, in case they are only cast back.
func (l *lowerer) materialize(t *tensor, as graph.Type) *tensor {
	checkNotEmpty(t)
	switch {
	case (t.elem == ir.String) != (as == graph.Text):
		panic(fail.Unsupported("text can be moved, compared with constants and encoded, but is no number"))
	case t.hasLengths():
		return l.with(t, l.Convert(l.lengthValues(t), as)).bounded(t.span())
	case t.isConstant():
		return l.with(t, l.constantRow(t, as)).bounded(t.span())
	case t.value.Type() == as:
		return t
	case t.elem == ir.Float64 && l.isFloat32():
		fail.Check(ErrNeedsFloat64)
	}
	return l.with(t, l.Convert(t.value, as)).bounded(t.bounds)
}

// ErrNeedsFloat64 is the refusal of a model that can be lowered in float64 alone.
var ErrNeedsFloat64 = ir.Unsupported("it computes in float64 with integers that float32 cannot hold: load the model as float64")

// commonType returns a type that holds each of the tensors exactly.
func commonType(tensors ...*tensor) graph.Type {
	for _, t := range tensors {
		switch {
		case t.elem == ir.String:
			return graph.Text
		case !t.isWhole():
			return graph.Float
		case t.isConstant() && !t.span().within(small), !t.isConstant() && t.value.Type() == graph.Int:
			return graph.Int
		}
	}
	return graph.Float
}

// row returns t's value as the given type, with every element spelled out.
func (l *lowerer) row(t *tensor, as graph.Type) graph.Value {
	t = l.materialize(t, as)
	narrow := t.value.Width()
	if narrow == t.Width {
		return t.value
	}
	l.budget.spend(t.Width, 2*numberBytes)
	return l.gatherColumns(t.value, positions(t.Width, stride(narrow, 1), stride(t.Width/narrow, 0)))
}

func (l *lowerer) constantRow(t *tensor, as graph.Type) graph.Value {
	rows := 1
	if t.Rank() == 2 && !t.HasRows() {
		rows = int(t.Shape[0].N) // A layer or a lookup may share it.
	}
	return l.Constant(l.parameter(t, as, t.roleOr(graph.Fixed), rows))
}

// roleOr returns the role of a constant. Any finite float in the file may have been learned, so
// it is a weight. But only an initializer of several can have the usual role of its place, and so
// be trained: a single number may be the 0.5 of a GELU, which fusion takes only if it is not.
func (t *tensor) roleOr(usual graph.Role) graph.Role {
	switch {
	case !t.isConstant() || !t.elem.IsFloat():
		return graph.Literal
	case t.role != graph.Literal:
		return t.role
	case t.stored.origin == generated || !t.isFinite():
		return graph.Literal
	case t.stored.origin == initializer && t.Width > 1:
		return usual
	}
	return graph.Fixed
}

// A parameterKey is what the readers of a constant must agree on to share a parameter.
type parameterKey struct {
	*constant
	as        graph.Type
	isLiteral bool
	unsigned  bool
	rows      int
}

// parameter returns the graph's parameter for a constant.
func (l *lowerer) parameter(t *tensor, as graph.Type, role graph.Role, rows int) int {
	return l.shared.parameters.get(parameterKey{t.stored, as, role == graph.Literal, t.elem == ir.Uint64, rows}, func() int {
		l.budget.spend(t.Width, numberBytes)
		switch as {
		case graph.Float:
			return l.floats(t, role, rows)
		case graph.Text:
			return l.Texts(t.Width/rows, t.stored.texts...)
		}
		values := make([]int64, t.Width)
		for i := range values {
			values[i] = t.fixedInteger(i)
		}
		return l.Ints(t.Width/rows, values...)
	})
}
