package export

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// take returns a tensor that must have so many elements. It gives out each only once.
func (r *rebuilder[T]) take(name string, elements int64) *ir.Tensor {
	t := r.tensors[name]
	delete(r.tensors, name)
	if !r.require(t != nil && t.Elements() == elements) {
		return &ir.Tensor{}
	}
	return t
}

// parameter adds a parameter, and returns the data of its tensor.
func (r *rebuilder[T]) parameter(o outlineParameter, isFloat64 bool) []byte {
	r.require(min(o.Rows, o.Columns) > 0 && max(o.Rows, o.Columns) <= ir.MaxElements)
	t := r.take(o.Values, int64(o.Rows)*int64(o.Columns))
	p := graph.Parameter[T]{Name: string(o.Name), Role: graph.Role(r.index(roleNames, o.Role)), Rows: o.Rows, Columns: o.Columns}
	switch {
	case t.Type == ir.Int8 || t.Type == ir.Int16:
		p.Integer = r.integerWeights(o, t)
	case t.Type != ir.String && t.Type != ir.Int64:
		r.require(t.Type == ir.Float32 && !isFloat64 || t.Type == ir.Float64 && isFloat64)
	}
	r.integers = append(r.integers, p.Integer)
	switch {
	case r.Err() != nil:
	case t.Type == ir.String:
		r.Texts(o.Columns, t.Strings...)
	case t.Type == ir.Int64:
		p.Type, p.Ints = graph.Int, integers[int64](t)
		r.Parameter(p)
	default:
		if p.Role != graph.Literal { // A network copies its weights, but may keep categories as they are.
			p.Floats = ir.View[T](t.Type, t.Data)
		}
		if p.Floats == nil && p.Integer == nil {
			p.Floats = floats[T](r, t)
		}
		r.Parameter(p)
	}
	return t.Data
}

func (r *rebuilder[T]) integerWeights(o outlineParameter, t *ir.Tensor) *kernel.IntegerWeights {
	w := &kernel.IntegerWeights{In: o.Columns, Out: o.Rows, Scales: floats[float32](r, r.take(o.Scales, int64(o.Rows)))}
	if t.Type == ir.Int16 {
		w.Int16 = integers[int16](t)
	} else {
		w.Int8 = integers[int8](t)
	}
	if o.ZeroPoints != "" {
		if zeros := r.take(o.ZeroPoints, int64(o.Rows)); r.require(zeros.Type == ir.Int8) {
			w.ZeroPoints = integers[int8](zeros)
		}
	}
	if o.InputScales != "" {
		w.InputScales = floats[float32](r, r.take(o.InputScales, int64(o.Columns)))
	}
	return w
}

func integers[I int8 | int16 | int64](t *ir.Tensor) []I {
	values := make([]I, t.Elements())
	for i := range values {
		values[i] = I(t.Type.Int(t.Data, i))
	}
	return values
}

// floats fails if a number is too large for F.
func floats[F, T dot.Float](r *rebuilder[T], t *ir.Tensor) []F {
	if !r.require(t.Type.IsFloat()) {
		return nil
	}
	values, fit := make([]F, t.Elements()), true
	for i := range values {
		v := t.Type.Float(t.Data, i)
		values[i] = F(v)
		fit = fit && graph.IsFinite(v) == graph.IsFinite(values[i])
	}
	r.require(fit)
	return values
}
