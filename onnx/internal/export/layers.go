package export

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func rowMajor[T dot.Float](p *graph.Parameter[T]) []T {
	if !p.ColumnMajor {
		return p.Floats
	}
	floats := make([]T, len(p.Floats))
	graph.Transpose(floats, p.Floats, p.Columns)
	return floats
}

func (w *writer[T]) dense(n *graph.Node, x value) string {
	p := &w.g.Parameters[n.Parameter]
	in, out := w.g.LayerShape(n)
	inputs, transB := []string{w.regroup(x.name, x.width, in), ""}, int64(1)
	if n.IsInteger() {
		inputs[0], inputs[1] = w.integerOperands(n, inputs[0])
	} else if inputs[1] = w.parameter(n.Parameter, p.Rows, p.Columns); n.Transposed {
		transB = 0
	}
	if n.Bias != graph.None {
		inputs = append(inputs, w.parameter(n.Bias, out))
	}
	return w.regroup(w.node("Gemm", inputs, ir.Int("transB", transB)), out, n.Width)
}

// integerOperands returns the floats that the rows and the weights of an integer
// layer stand for, once both are rounded as the layer rounds them.
func (w *writer[T]) integerOperands(n *graph.Node, x string) (rows, weights string) {
	t := w.integerWeights(n)
	if f := n.Scaling; f != nil && !f.Dynamic {
		if t.ZeroPoints == "" { // ONNX Runtime needs them once it has fused the layer.
			_, out := w.g.LayerShape(n)
			t.ZeroPoints = w.constant(ir.IntTensor(ir.Int8, int64s(out), make([]int8, out)...))
		}
		return w.roundedByFile(x, f), w.node("DequantizeLinear", []string{t.Values, t.Scales, t.ZeroPoints}, ir.Int("axis", 0))
	}
	// A runtime folds these when it loads the file.
	weights = w.cast(t.Values, w.float)
	if t.ZeroPoints != "" {
		weights = w.op("Sub", weights, w.reshape(w.cast(t.ZeroPoints, w.float), 1))
	}
	weights = w.op("Mul", weights, w.reshape(t.Scales, 1))
	if t.InputScales != "" {
		x = w.op("Mul", x, t.InputScales)
	}
	return w.roundedByRow(x, n.Quantization), weights
}

func (w *writer[T]) integerWeights(n *graph.Node) tensorNames {
	p, s := &w.g.Parameters[n.Parameter], &w.stored[n.Parameter]
	if p.Integer != nil {
		if s.Values == "" {
			s.tensorNames = w.storeIntegers(w.wishFor(n.Parameter), p.Integer)
		}
		return s.tensorNames
	}
	// The network keeps floats that other nodes share, and rounds them for this one.
	w.parameter(n.Parameter, p.Rows, p.Columns)
	floats := make([]float32, p.Size())
	for i, v := range rowMajor(p) {
		floats[i] = float32(v)
	}
	in, out := w.g.LayerShape(n)
	rounded := kernel.Quantize(n.Quantization, floats, in, out, n.Transposed)
	w.fail(rounded.Check(n.Quantization, nil))
	return w.storeIntegers(w.wishFor(n.Parameter), rounded)
}

func (w *writer[T]) storeIntegers(wish string, m *kernel.IntegerWeights) tensorNames {
	values := ir.IntTensor(ir.Int8, int64s(m.Out, m.In), m.Int8...)
	if m.Int16 != nil {
		values = ir.IntTensor(ir.Int16, values.Dims, m.Int16...)
	}
	t := tensorNames{Values: w.initializer(wish, values)}
	t.Scales = w.initializer(wish+".scales", ir.FloatTensor(w.float, int64s(m.Out), m.Scales...))
	if m.ZeroPoints != nil {
		t.ZeroPoints = w.initializer(wish+".zero_points", ir.IntTensor(ir.Int8, int64s(m.Out), m.ZeroPoints...))
	}
	if m.InputScales != nil {
		t.InputScales = w.initializer(wish+".input_scales", ir.FloatTensor(w.float, int64s(m.In), m.InputScales...))
	}
	return t
}

func (w *writer[T]) roundedByFile(x string, f *kernel.FileScaling) string {
	level := func(v uint8) string { return w.constant(ir.IntTensor(ir.Uint8, nil, v)) }
	scale, zero := w.number(float64(f.Scale)), level(f.ZeroPoint)
	integers := w.op("QuantizeLinear", x, scale, zero)
	if f.Lowest > 0 || f.Highest < 255 {
		integers = w.op("Clip", integers, level(f.Lowest), level(f.Highest))
	}
	return w.op("DequantizeLinear", integers, scale, zero)
}

// roundedByRow rounds each row to steps of its own, for q or else as
// DynamicQuantizeLinear does. That operator would take one step for the whole batch.
func (w *writer[T]) roundedByRow(x string, q graph.Quantization) string {
	const rounded = "Mul(Round(Div(x, z)), z)"
	axis := w.list(1)
	if q == kernel.Int16 {
		// Squares of the elements themselves could overflow.
		peak := w.of("Max(ReduceMax(Abs(x), z), 1e-37)", x, axis)
		length := w.op("ReduceL2", w.op("Div", x, peak), axis)
		return w.of(rounded, x, w.of("Max(Mul(Div(x, 32767), z), 1e-37)", length, peak))
	}
	low := w.of("Min(ReduceMin(x, z), 0)", x, axis)
	extent := w.op("Sub", w.of("Max(ReduceMax(x, z), 0)", x, axis), low)
	if q == kernel.Int8 {
		return w.of(rounded, x, w.of("Max(Div(x, 254.999755859375), 1e-37)", extent, ""))
	}
	step := w.op("Div", extent, w.number(255))
	step = w.of("Where(Equal(x, 0), 1, x)", step, "")
	lowest := w.of("Round(Max(Div(x, z), -255))", low, step)
	return w.op("Mul", w.of("Min(Max(x, z), Add(z, 255))", w.of("Round(Div(x, z))", x, step), lowest), step)
}
