package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/fail"
)

// quantizedValues is what is known about the results of quantised operators.
// The zero value is ready for [note].
type quantizedValues struct {
	levels         map[graph.Value]level        // the results of QuantizeLinear
	dynamic        map[graph.Value]dynamicLevel // of DynamicQuantizeLinear
	roundings      map[graph.Value]rounding     // of DequantizeLinear after QuantizeLinear
	dynamicSources map[graph.Value]dynamicLevel // of DequantizeLinear after DynamicQuantizeLinear
	withRanges     map[graph.Value]graph.Value  // see [lowerer.withRange]
	constants      map[*constant]quantizedConstant
	matrices       map[matrixKey]int   // parameters of the graph, or None
	tables         map[scaledTable]int // likewise
}

func note[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// A rounding is round(source / scale), limited to a range of steps.
type rounding struct {
	source graph.Value
	scale  float64
	limits interval
}

// A level is the steps of a rounding plus a zero point.
type level struct {
	rounding
	steps graph.Value
	zero  int64
}

// A dynamicLevel is a source rounded to its range in the row, which is from -below to above.
type dynamicLevel struct{ source, scale, zero, below, above graph.Value }

// rangeColumns is how many columns [lowerer.withRange] adds.
const rangeColumns = 2

// withRange returns the source with both ends of the row's range after each step. A layer rounds
// each step to that step's own range, which is then the row's. Its weights for them are zero.
func (l *lowerer) withRange(d dynamicLevel) graph.Value {
	if _, known := l.quantized.withRanges[d.source]; !known {
		note(&l.quantized.withRanges, d.source, l.Concat(d.source, l.Concat(l.apply(graph.Named("neg"), d.below), d.above)))
	}
	return l.quantized.withRanges[d.source]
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

func (l *lowerer) steps(r rounding) graph.Value {
	return l.apply(r.limits.clip(), l.apply(round, l.quotient(r.source, l.literal(r.scale))))
}

// rounding returns the rounding of x, from as far back as gives the same steps:
// a ReLU or a Clip only narrows the limits, and so does an earlier rounding to the same scale.
func (l *lowerer) rounding(x graph.Value, scale float64, limits interval) rounding {
	step := func(bound float32) int64 { return int64(min(max(nearestStep(float64(bound), scale), -1<<30), 1<<30)) }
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
			limits = interval{step(lo), step(hi)}.limitedBy(limits)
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
	b, isFloat32 := l.builder.(typedBuilder[float32])
	stored, isQuantized := l.quantized.constants[matrix.stored]
	if !isFloat32 || !isQuantized || l.Err() != nil {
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
	key := matrixKey{matrix.stored, in, columns, upright}
	index, known := l.quantized.matrices[key]
	if !known {
		index = graph.None
		if w := stored.weights(in, columns, out, upright); w != nil {
			fail.Check(w.Check(0, scaling))
			index = b.Parameter(graph.Parameter[float32]{Name: matrix.stored.name, Rows: out, Columns: columns, Integer: w})
		}
		note(&l.quantized.matrices, key, index)
	}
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
