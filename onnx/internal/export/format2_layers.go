package export

import (
	"cmp"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func (r *outlineReader[T]) dense(n *outlineNode, x outlineValue, v graph.Value) term {
	p, node := &r.Parameters()[n.Parameters[0]], r.Node(v)
	in, out, transB := p.Columns, p.Rows, 1
	if n.Transposed {
		in, out, transB = out, in, 0
	}
	rows, weights, bias := r.regroup(x.term, x.Width(), in), r.stored(r.parameters[node.Parameter].values, p.Rows, p.Columns), ""
	if node.IsInteger() {
		rows, weights = r.integerOperands(node, rows, out)
		transB = 1
	}
	if node.Bias != graph.None {
		bias = ", " + string(r.stored(r.parameters[node.Bias].values, out))
	}
	return r.regroup(r.of("Gemm(%v, %v%s, transB=%d)", rows, weights, bias, transB), out, v.Width())
}

// integerTerms returns the tensors of a layer's integers, and "" for those that it lacks.
func (r *outlineReader[T]) integerTerms(n *graph.Node) (values, scales, zeros, inputScales term) {
	p, l := &r.Parameters()[n.Parameter], r.parameters[n.Parameter]
	if p.Integer != nil {
		if l.zeroPoints != nil {
			zeros = r.stored(l.zeroPoints, p.Rows)
		}
		if l.inputScales != nil {
			inputScales = r.stored(l.inputScales, p.Columns)
		}
		return r.stored(l.values, p.Rows, p.Columns), r.stored(l.scales, p.Rows), zeros, inputScales
	}
	require(r.named[l.values.Name] != "")
	m := roundedCopy(p, n.Quantization, n.Transposed)
	if values = r.contents(ir.IntTensor(ir.Int8, int64s(m.Out, m.In), m.Int8...)); m.Int16 != nil {
		values = r.contents(ir.IntTensor(ir.Int16, int64s(m.Out, m.In), m.Int16...))
	}
	if m.InputScales != nil {
		inputScales = r.contents(ir.FloatTensor(ir.Float32, int64s(m.In), m.InputScales...))
	}
	return values, r.contents(ir.FloatTensor(ir.Float32, int64s(m.Out), m.Scales...)), "", inputScales
}

func (r *outlineReader[T]) integerOperands(n *graph.Node, x term, out int) (rows, weights term) {
	values, scales, zeros, inputScales := r.integerTerms(n)
	if f := n.Scaling; f != nil && !f.Dynamic {
		level := func(v uint8) term { return r.contents(ir.IntTensor(ir.Uint8, nil, v)) }
		x = r.of("QuantizeLinear(%v, %v, %v)", x, float64(f.Scale), level(f.ZeroPoint))
		if f.Lowest > 0 || f.Highest < 255 {
			x = r.of("Clip(%v, %v, %v)", x, level(f.Lowest), level(f.Highest))
		}
		zeros = cmp.Or(zeros, r.contents(ir.IntTensor(ir.Int8, int64s(out), make([]int8, out)...)))
		return r.of("DequantizeLinear(%v, %v, %v)", x, float64(f.Scale), level(f.ZeroPoint)), r.of("DequantizeLinear(%v, %v, %v, axis=0)", values, scales, zeros)
	}
	if inputScales != "" {
		x = r.of("Mul(%v, %v)", x, inputScales)
	}
	weights = r.less(r.of("Cast(%v, to=T)", values), "Reshape(Cast(%v, to=T), [-1 1])", zeros)
	return r.roundedByRow(x, n.Quantization), r.of("Mul(%v, %v)", weights, r.reshape(scales, 1))
}

func (s *terms) roundedByRow(x term, q graph.Quantization) term {
	const inSteps = "Mul(Round(Div(%[1]v, %[2]v)), %[2]v)"
	if q == kernel.Int16 {
		peak := s.of("Max(ReduceMax(Abs(%v), [1]), 1e-37)", x)
		return s.of(inSteps, x, s.of("Max(Mul(Div(ReduceL2(Div(%v, %[2]v), [1]), 32767), %[2]v), 1e-37)", x, peak))
	}
	low := s.of("Min(ReduceMin(%v, [1]), 0)", x)
	extent := s.of("Sub(Max(ReduceMax(%v, [1]), 0), %v)", x, low)
	if q == kernel.Int8 {
		return s.of(inSteps, x, s.of("Max(Div(%v, 254.999755859375), 1e-37)", extent))
	}
	step := s.of("Where(Equal(%[1]v, 0), 1, %[1]v)", s.of("Div(%v, 255)", extent))
	return s.of("Mul(Min(Max(Round(Div(%[1]v, %[2]v)), %[3]v), Add(%[3]v, 255)), %[2]v)", x, step, s.of("Round(Max(Div(%v, %v), -255))", low, step))
}
