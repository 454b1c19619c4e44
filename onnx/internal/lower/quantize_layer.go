package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/fail"
)

// quantizedValues is what is known about the results of quantised operators.
type quantizedValues struct {
	levels         memo[graph.Value, level]        // the results of QuantizeLinear
	dynamic        memo[graph.Value, dynamicLevel] // of DynamicQuantizeLinear
	roundings      memo[graph.Value, rounding]     // of DequantizeLinear after QuantizeLinear
	dynamicSources memo[graph.Value, dynamicLevel] // of DequantizeLinear after DynamicQuantizeLinear
	withRanges     memo[graph.Value, graph.Value]  // see [lowerer.withRange]
	constants      memo[*constant, quantizedConstant]
	matrices       memo[matrixKey, int]   // parameters of the graph, or None
	tables         memo[scaledTable, int] // likewise
}

// A rounding is round(source / scale), within limits: how many multiples of the scale stand for the source.
type rounding struct {
	source graph.Value
	scale  float64
	limits interval
}

// A level is the result of a QuantizeLinear: the multiples of a rounding, plus a zero point.
type level struct {
	rounding
	multiples graph.Value
	zero      int64
}

// A dynamicLevel is a source rounded to its range in the row, which is from -below to above.
type dynamicLevel struct{ source, scale, zero, below, above graph.Value }

// rangeColumns is how many columns [lowerer.withRange] adds.
const rangeColumns = 2

// withRange returns the source with the least and the greatest number of its whole row appended to each step.
// The file rounds all steps of a row to one range, but a layer takes the range of each step by itself. With
// these two columns, for which the layer's weights are zero, the two are the same.
func (l *lowerer) withRange(d dynamicLevel) graph.Value {
	return l.quantized.withRanges.get(d.source, func() graph.Value {
		return l.Concat(d.source, l.Concat(l.apply(graph.Named("neg"), d.below), d.above))
	})
}

type quantizedConstant struct {
	levels *tensor
	grid
}

type matrixKey struct {
	*constant
	in, columns int
	upright     bool
}

// multiples returns the result of a rounding.
func (b builder) multiples(r rounding) graph.Value {
	return b.apply(r.limits.clip(), b.apply(round, b.quotient(r.source, b.literal(r.scale))))
}

// rounding returns the rounding of x, from as far back as gives the same multiples:
// a ReLU or a Clip only narrows the limits, and so does an earlier rounding to the same scale.
func (l *lowerer) rounding(x graph.Value, scale float64, limits interval) rounding {
	multiple := func(bound float32) int64 {
		return int64(min(max(nearestMultiple(float64(bound), scale), -1<<30), 1<<30))
	}
	for {
		l.budget.spend(1, numberBytes)
		n := l.Node(x)
		earlier, isRounded := l.quantized.roundings[x]
		switch {
		case isRounded && earlier.scale == scale:
			return rounding{earlier.source, scale, earlier.limits.limitedBy(limits)}
		case n.Kind == graph.Apply && n.Activation == graph.ReLU:
			limits = interval{0, math.MaxInt64}.limitedBy(limits)
		case n.Kind == graph.Apply && n.Activation.Function().Kernel == kernel.Clip:
			lo, hi := n.Activation.Arguments()
			limits = interval{multiple(lo), multiple(hi)}.limitedBy(limits)
		default:
			return rounding{x, scale, limits}
		}
		x = l.Value(n.Operands[0])
	}
}

// scaling returns the floats that x was rounded from, and how a layer of so many inputs can round them itself.
func (l *lowerer) scaling(x graph.Value, in int) (graph.Value, *kernel.FileScaling) {
	// A layer takes the range of its own inputs, which must then be the whole row.
	switch d, ok := l.quantized.dynamicSources[x]; {
	case !ok || d.source.Width() != in:
	case d.source.Domain().IsRow():
		return d.source, &kernel.FileScaling{Dynamic: true}
	default:
		return l.withRange(d), &kernel.FileScaling{Dynamic: true}
	}
	r, ok := l.quantized.roundings[x]
	if n := l.Node(x); n.Kind == graph.Apply && n.Activation == graph.ReLU {
		r, ok = l.quantized.roundings[l.Value(n.Operands[0])]
		r.limits = r.limits.limitedBy(interval{0, math.MaxInt64})
	}
	zero := max(-r.limits.lo, 0)
	if !ok || zero > 255 || r.limits.hi+zero > 255 || float64(float32(r.scale)) != r.scale {
		return x, nil
	}
	return r.source, &kernel.FileScaling{
		Scale: float32(r.scale), ZeroPoint: uint8(zero), Lowest: uint8(r.limits.lo + zero), Highest: uint8(r.limits.hi + zero),
	}
}

// integerLayer is [lowerer.dense] on integers, if both x and the matrix stand for 8-bit ones.
func (l *lowerer) integerLayer(x graph.Value, matrix *tensor, in, out int, upright bool) (y graph.Value, ok bool) {
	stored, isQuantized := l.quantized.constants[matrix.stored]
	if !l.isFloat32() || !isQuantized || l.Err() != nil {
		return y, false
	}
	source, scaling := l.scaling(x, in)
	if scaling == nil {
		return y, false
	}
	l.budget.spend(in*out, 1) // Each layer packs its own copy.
	columns := in
	if scaling.Dynamic && !source.Domain().IsRow() {
		columns += rangeColumns
	}
	index := l.quantized.matrices.get(matrixKey{matrix.stored, in, columns, upright}, func() int {
		w := stored.weights(in, columns, out, upright)
		if w == nil {
			return graph.None
		}
		fail.Check(w.Check(0, scaling))
		return l.ofFloat32().Parameter(graph.Parameter[float32]{Name: matrix.stored.name, Rows: out, Columns: columns, Integer: w})
	})
	if index == graph.None {
		return y, false
	}
	return l.Dense(source, graph.Layer{Matrix: index, Bias: graph.None, Scaling: scaling}), true
}

// weights returns the constant as a layer takes it, or nil unless each output has one scale and zero point.
// The columns beyond its inputs stand for zeros.
func (q quantizedConstant) weights(in, columns, out int, upright bool) *kernel.IntegerWeights {
	var offset int64 // subtracted from unsigned weights, since the kernels take signed ones
	if rangeOf(q.levels.elem).hi > math.MaxInt8 {
		offset = 128
	}
	inputStride, outputStride := out, 1
	if upright {
		inputStride, outputStride = 1, in
	}
	w := &kernel.IntegerWeights{In: columns, Out: out, Scales: make([]float32, out), ZeroPoints: make([]int8, out)}
	index := q.index(q.levels)
	for o := range out {
		at := index(o * outputStride)
		scale, zero := q.scale.number(at%q.scale.Width), q.zero.fixedInteger(at%q.zero.Width)-offset
		if w.Scales[o], w.ZeroPoints[o] = float32(scale), int8(zero); float64(w.Scales[o]) != scale || int64(w.ZeroPoints[o]) != zero {
			return nil
		}
		for i := range in {
			if index(o*outputStride+i*inputStride) != at {
				return nil
			}
		}
	}
	zeros := w.ZeroPoints
	w.ReadInt8 = func(dst []int8) {
		for o, zero := range zeros {
			for i := range in {
				dst[o*columns+i] = int8(q.levels.fixedInteger(o*outputStride+i*inputStride) - offset)
			}
			for i := in; i < columns; i++ {
				dst[o*columns+i] = zero
			}
		}
	}
	if !slices.ContainsFunc(w.ZeroPoints, func(zero int8) bool { return zero != 0 }) {
		w.ZeroPoints = nil
	}
	return w
}
