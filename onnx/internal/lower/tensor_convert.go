package lower

import (
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// convert returns x as another type.
func (l *lowerer) convert(x *tensor, to ir.Type) *tensor {
	switch {
	case x.elem == to:
		return x
	case x.IsEmpty():
		return empty(to, x.Shape)
	case x.elem == ir.String || to == ir.String:
		panic(fail.Unsupported("a conversion from %v to %v is not supported", x.elem, to))
	case x.isConstant():
		return l.convertConstant(x, to)
	case to == ir.Bool:
		return l.not(l.compare(graph.IsEqual, x, scalarLike(x, 0)))
	case x.isWhole() && to.IsFloat():
		return l.fromIntegers(x, to)
	case x.elem.IsFloat() && x.value.Type() == graph.Int && to.IsFloat():
		return l.fromIntegers(x.typed(ir.Int64), to)
	case to.IsFloat():
		return l.rounded(x, x.elem, to)
	case x.elem.IsFloat() && x.value.Type() == graph.Int && !l.isFloat32():
		return l.truncated(l.materialize(x, graph.Float), to)
	case x.value.Type() == graph.Int || x.isWhole():
		return l.wrapped(l.computed(to, x.Placement, x.value).bounded(x.bounds))
	}
	return l.truncated(x, to)
}

func (l *lowerer) convertConstant(x *tensor, to ir.Type) *tensor {
	switch {
	case !x.stored.format.IsFloat() && !to.IsFloat():
		return l.eachInteger(to, func(v ...sym.Int) sym.Int { return v[0] }, x)
	case to.Size() >= 4 && x.summary().hasUnknowns:
		// For old opsets, tf2onnx casts a shape to floats in order to slice it. The elements stay integers.
		return x.typed(to)
	case to.IsFloat() && x.stored.format.IsFloat() && widens(x.stored.format, to):
		return x.typed(to)
	}
	y := constantOf(to, x.Placement, l.numbers(x))
	y.stored.name, y.stored.origin = x.stored.name, originOfFloats(x)
	return y
}

// widens reports whether one floating-point type holds all the values of another.
func widens(from, to ir.Type) bool { return from == to || to.Size() > from.Size() }

var roundings = map[ir.Type]string{ir.Float16: "to_float16", ir.BFloat16: "to_bfloat16", ir.Float32: "to_float32"}

// rounded returns x, whose values are floats of type from, as floats of another.
// The network computes in one precision, so only a narrower type changes them.
func (l *lowerer) rounded(x *tensor, from, to ir.Type) *tensor {
	if widens(from, to) || to == ir.Float32 && l.isFloat32() {
		return x.typed(to)
	}
	return l.computed(to, x.Placement, l.apply(graph.Named(roundings[to]), x.value))
}

func (l *lowerer) fromIntegers(x *tensor, to ir.Type) *tensor {
	isSmall := x.bounds.within(small)
	if to == ir.Float64 && x.value.Type() == graph.Int && !isSmall {
		if !x.mayExceedInt64() {
			return x.typed(to)
		}
		if l.isFloat32() {
			fail.Check(ErrNeedsFloat64)
		}
	}
	v := l.materialize(x, graph.Float).value
	if x.mayExceedInt64() {
		v = l.Select(l.isNegative(v), l.by(graph.Add, v, 1<<64), v)
	}
	if isSmall && (to.Size() >= 4 || x.bounds.within(truth)) {
		return l.computed(to, x.Placement, v)
	}
	return l.rounded(l.with(x, v), ir.Float64, to)
}

// truncated leaves the integers as floats. ONNX does not say what becomes of a
// float outside the type, and runtimes agree only that 8 and 16 bits wrap.
func (l *lowerer) truncated(x *tensor, to ir.Type) *tensor {
	if x.elem == ir.Float32 {
		x = l.rounded(x, ir.Float64, ir.Float32) // In float64, a log(16) / log(4) that is 2 in the file can fall just short.
	}
	y := l.computed(to, x.Placement, l.by(graph.Add, l.apply(graph.Named("trunc"), x.value), 0)) // not -0
	if to.Size() < 4 {
		return l.wrapped(y.bounded(anyInteger))
	}
	return y
}
