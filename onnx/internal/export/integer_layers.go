package export

import (
	"cmp"
	"math"
	"reflect"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An integer layer is a product of two tensors of floats: the rows, once they
// are rounded as the layer rounds them, and what its integers stand for.
func integerForms[T dot.Float]() []form[T] {
	byRow := func(l graph.Layer) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			x := c.ofOwnType(0, computed, scaled)
			x.stage, x.layer = rounded, l
			return x
		}
	}
	byFile := func(clips bool) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			level := func(i int) uint8 { return c.constant(i, ir.Uint8, 0).Data[0] }
			x, f := c.in(0), &kernel.FileScaling{Scale: float32(c.number(1)), ZeroPoint: level(2), Highest: math.MaxUint8}
			if clips {
				f.Lowest, f.Highest = level(3), level(4)
			}
			x.stage, x.layer.Scaling = rounded, f
			return x
		}
	}
	weights := func(c *call[T]) tensor {
		t := c.operand(0, stored)
		require(t.elem == t.values.Type && len(t.dims) == 2)
		if t.stage, t.scales = dequantized, c.constant(1, ir.Float32, 1); len(c.node.Inputs) > 2 {
			t.zeroPoints = c.constant(2, t.elem, 1)
		}
		return t
	}
	copyOf := func(transposed bool) func(c *call[T]) tensor {
		return func(c *call[T]) tensor {
			t := c.operand(0, dequantized)
			t.source, t.layer.Transposed = new(c.operand(1, stored)), transposed
			return t
		}
	}
	const extent = "low = Min(ReduceMin(x, [-1]), 0); extent = Sub(Max(ReduceMax(x, [-1]), 0), low); "
	const inSteps = "Mul(Round(Div(x, step)), step)"
	return []form[T]{
		{"ScaleInputs(x, scales) = Mul(x, scales)", func(c *call[T]) tensor {
			x := c.in(0)
			x.stage, x.inputScales = scaled, c.constant(1, ir.Float32, 1)
			return x
		}},
		// Squares of the elements themselves could overflow.
		{`round_int16(x) = peak = Max(ReduceMax(Abs(x), [-1]), 1e-37);
			step = Max(Mul(Div(ReduceL2(Div(x, peak), [-1]), 32767), peak), 1e-37); ` + inSteps, byRow(graph.Layer{Quantization: kernel.Int16})},
		{"round_int8(x) = " + extent + "step = Max(Div(extent, 254.999755859375), 1e-37); " + inSteps, byRow(graph.Layer{Quantization: kernel.Int8})},
		// DynamicQuantizeLinear itself would take one step for the whole batch.
		{"round_dynamically(x) = " + extent + `step = Where(Equal(Div(extent, 255), 0), 1, Div(extent, 255)); lowest = Round(Max(Div(low, step), -255));
			Mul(Min(Max(Round(Div(x, step)), lowest), Add(lowest, 255)), step)`, byRow(graph.Layer{Scaling: &kernel.FileScaling{Dynamic: true}})},
		{"round_to_scale(x, scale, zero) = DequantizeLinear(QuantizeLinear(x, scale, zero), scale, zero)", byFile(false)},
		{"round_and_clip(x, scale, zero, low, high) = DequantizeLinear(Clip(QuantizeLinear(x, scale, zero), low, high), scale, zero)", byFile(true)},

		{"dequantize(values, scales, zeros) = DequantizeLinear(values, scales, zeros, axis=0)", weights},
		// A runtime folds these two when it loads the file.
		{"scale_weights(values, scales) = Mul(Cast(values, to=T), Unsqueeze(scales, [1]))", weights},
		{"shift_and_scale_weights(values, scales, zeros) = Mul(Sub(Cast(values, to=T), Unsqueeze(Cast(zeros, to=T), [1])), Unsqueeze(scales, [1]))", weights},
		// These say which floats the weights were rounded from. The network keeps those, since other nodes share them.
		{"copy_of(weights, floats) = Identity(weights)", copyOf(false)},
		{"transposed_copy_of(weights, floats) = Identity(weights)", copyOf(true)},
	}
}

// storedIntegers name the tensors of a matrix of integers.
type storedIntegers struct {
	operands    []string // its values, its scales and any zero points
	inputScales string
}

// integerOperands returns the two factors of an integer layer.
func (w *writer[T]) integerOperands(n *graph.Node, x string) (rows, weights string) {
	p, s := &w.g.Parameters[n.Parameter], &w.stored[n.Parameter]
	t, floats := s.integer, ""
	if p.Integer == nil {
		floats = w.parameter(n.Parameter, p.Rows, p.Columns)
		m := roundedCopy(p, n.Quantization, n.Transposed)
		w.err, t = cmp.Or(w.err, m.Check(n.Quantization, nil)), w.storeIntegers(n, m)
	} else if t == nil {
		t = w.storeIntegers(n, p.Integer)
		s.integer = t
		w.note(n.Parameter, t.operands[0])
	}
	if f := n.Scaling; f != nil && !f.Dynamic {
		return w.roundedByFile(x, f), w.call("dequantize", t.operands...)
	}
	if weights = w.call(either(len(t.operands) > 2, "shift_and_scale_weights", "scale_weights"), t.operands...); floats != "" {
		weights = w.call(either(n.Transposed, "transposed_copy_of", "copy_of"), weights, floats)
	}
	if t.inputScales != "" {
		x = w.call("ScaleInputs", x, t.inputScales)
	}
	return w.call(either(n.Scaling != nil, "round_dynamically", "round_"+n.Quantization.String()), x), weights
}

// storeIntegers writes the weights of a file's own scaling unsigned. ONNX Runtime
// multiplies those exactly on any CPU, but lets signed ones saturate without VNNI.
func (w *writer[T]) storeIntegers(n *graph.Node, m *kernel.IntegerWeights) *storedIntegers {
	preferred, dims := w.preferredName(n.Parameter), int64s(m.Out, m.In)
	var values *ir.Tensor
	switch {
	case m.Int16 != nil:
		values = ir.IntTensor(ir.Int16, dims, m.Int16...)
	case n.Scaling != nil:
		values = unsignedTensor(dims, m.Int8)
	default:
		values = ir.IntTensor(ir.Int8, dims, m.Int8...)
	}
	t := &storedIntegers{operands: []string{w.initializer(preferred, values), w.floats(preferred+".scales", m.Scales)}}
	if n.Scaling != nil {
		zeros := make([]int8, m.Out)
		copy(zeros, m.ZeroPoints)
		t.operands = append(t.operands, w.initializer(preferred+".zero_points", unsignedTensor(dims[:1], zeros)))
	}
	if m.InputScales != nil {
		t.inputScales = w.floats(preferred+".input_scales", m.InputScales)
	}
	return t
}

// unsignedTensor holds signed bytes plus 128.
func unsignedTensor(dims []int64, values []int8) *ir.Tensor {
	t := ir.IntTensor(ir.Uint8, dims, values...)
	for i := range t.Data {
		t.Data[i] ^= 128
	}
	return t
}

func (w *writer[T]) roundedByFile(x string, f *kernel.FileScaling) string {
	level := func(v uint8) string { return w.constant(ir.IntTensor(ir.Uint8, nil, v)) }
	operands := []string{x, w.number(float64(f.Scale)), level(f.ZeroPoint)}
	if f.Lowest == 0 && f.Highest == math.MaxUint8 {
		return w.call("round_to_scale", operands...)
	}
	return w.call("round_and_clip", append(operands, level(f.Lowest), level(f.Highest))...)
}

// integerLayer returns the layer that has two factors, but for its bias.
func (r *reader[T]) integerLayer(x, weights tensor) graph.Layer {
	l, out := x.layer, weights.dims[0]
	weights.inputScales = x.inputScales
	if weights.source == nil {
		require(r.noteOf(weights.values).Rows == out)
		l.Matrix = r.addOnce(weights.initializers, func() int {
			p := emptyParameter[T](weights.values, r.noteOf(weights.values))
			p.Integer = weights.integerWeights(out)
			return r.Parameter(p)
		})
		return l
	}
	l.Matrix, l.Transposed = r.matrix(*weights.source), weights.layer.Transposed
	p := &r.Parameters()[l.Matrix]
	r.spend(int64(p.Size()) + weights.values.Elements())
	require(l.Quantization != 0 && p.Type == graph.Float && reflect.DeepEqual(roundedCopy(p, l.Quantization, l.Transposed), weights.integerWeights(out).Filled(new([]int8))))
	return l
}
