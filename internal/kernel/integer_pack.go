package kernel

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// integerPanel is the number of outputs in a panel.
const integerPanel = lineBytes / 4

// NewIntegerDense packs weights that pass [IntegerWeights.Check], and keeps no
// part of w. Exactly one of q and f is set.
func NewIntegerDense(p dot.Path, w *IntegerWeights, q Quantization, f *FileScaling) *IntegerDense {
	return newIntegerDense(bestIntegerVariant(p), w, q, f)
}

func newIntegerDense(v integerVariant, w *IntegerWeights, q Quantization, f *FileScaling) *IntegerDense {
	d := &IntegerDense{in: w.In, out: w.Out, quantization: q, product: v.int8, plain: *w}
	if q == Int16 {
		d.product = v.int16
	}
	if f == nil {
		d.scaling = Aligned[float32](Padded[float32](w.In))
		if copy(d.scaling, w.InputScales) == 0 {
			fill(d.scaling, 1)
		}
	} else if d.file = *f; f.Dynamic {
		d.scaling = []float32{0, 0, 0, 255}
	} else {
		d.scaling = []float32{f.Scale, float32(f.ZeroPoint), float32(f.Lowest), float32(f.Highest)}
	}
	// Quantising a longer row would keep one kernel call running for too long.
	if v.path == dot.Generic || w.In > maxIntegerInputs {
		d.product = 0
	} else {
		d.layOut(v.path)
		d.pack(w)
		d.plain.Int16, d.plain.Int8 = nil, nil
	}
	d.plain = *d.plain.clone()
	return d
}

// layOut describes the layer's 32-bit words as a float32 layer.
func (d *IntegerDense) layOut(p dot.Path) {
	set := For[float32](p)
	inputBytes, line, terms, stepWords, flags := 2, integerPanel, 1, 2, 0
	switch d.product {
	case splitQuads:
		set.tileKernels = set.bySplitQuads
	case matrices:
		set.tileKernels = set.byMatrices
	case splitMatrices:
		set.tileKernels = set.bySplitMatrices
	default:
		set.tileKernels, flags = set.integer, firstProduct<<d.product
	}
	switch d.product {
	case quads, matrices:
		inputBytes = 1
	case bytePairs:
		line /= 2
	}
	switch {
	case d.product.isSplit():
		d.quantize, terms, stepWords = set.quantize[byLengthInBytes][inputBytes], 2, splitGroup/2
	case d.quantization == Int16:
		d.quantize = set.quantize[byLength][inputBytes]
	case d.quantization == Int8:
		d.quantize = set.quantize[byExtent][inputBytes]
	default:
		d.quantize, terms = set.quantize[byFile][inputBytes], 2
	}
	// The rows are read twice, so they should stay in the level-1 cache.
	d.rowsPerCall = max(1, level1Bytes/3/(4*Padded[float32](d.in)))
	depth := roundUp(d.in*inputBytes, 4*stepWords) / 4
	d.words = Dense[float32]{
		set: set, in: depth, out: d.out, panel: integerPanel, line: line,
		stride:  (depth*line/integerPanel + terms + 1) | 1,
		xStride: Padded[float32](depth + 3), // the kernels that round a row use three words of its trailer
		flags:   flags + terms*zeroPointTerm,
	}
	if slices.ContainsFunc(d.plain.ZeroPoints, func(zero int8) bool { return zero != 0 }) {
		d.words.flags |= hasZeroPoints
	}
}

// terms returns the number of integers before the scale in a trailer.
func (d *IntegerDense) terms() int { return d.words.flags / zeroPointTerm }

// outputTrailer returns the packed weights from the first word of an output's
// trailer. The others follow at distances of integerPanel.
func (d *IntegerDense) outputTrailer(o int) []float32 {
	return d.words.weights[d.words.index(o, d.words.in):]
}

func (d *IntegerDense) pack(w *IntegerWeights) {
	d.words.weights = OnLargePages[float32](d.words.Size())
	switch {
	case d.product.isSplit():
		moveIntegers(d, splitIntoBytes(w.Int16, d.in), false)
	case d.quantization == Int16:
		moveIntegers(d, w.Int16, false)
	default:
		moveIntegers(d, w.Int8, false)
	}
	for o, scale := range w.Scales {
		sum, zero := int32(0), int32(w.zeroPoint(o))
		switch {
		case d.product.isSplit(): // the padding is stored like any other weight of 0
			sum, zero = sumOf(w.Int16[o*d.in:][:d.in])+splitZeroPoint*int32(roundUp(d.in, splitGroup)), splitZeroPoint
		case d.quantization != Int16:
			sum = sumOf(w.Int8[o*d.in:][:d.in])
		}
		trailer := d.outputTrailer(o)
		integers := viewAs[int32](trailer)
		if integers[0] = -sum; d.terms() == 2 {
			integers[integerPanel] = -zero
		}
		trailer[d.terms()*integerPanel] = scale
	}
}

func sumOf[I int8 | int16](integers []I) (sum int32) {
	for _, n := range integers {
		sum += int32(n)
	}
	return sum
}

// Weights returns a copy of the weights that the layer was made from.
func (d *IntegerDense) Weights() *IntegerWeights {
	w := d.plain.clone()
	switch {
	case d.product == 0:
	case d.product.isSplit():
		bytes := make([]int8, d.out*4*d.words.in)
		moveIntegers(d, bytes, true)
		w.Int16 = make([]int16, d.out*d.in)
		joinBytes(w.Int16, bytes, d.in)
	case d.quantization == Int16:
		w.Int16 = make([]int16, d.out*d.in)
		moveIntegers(d, w.Int16, true)
	default:
		w.Int8 = make([]int8, d.out*d.in)
		moveIntegers(d, w.Int8, true)
	}
	return w
}

// moveIntegers copies a matrix with a row for each output into the panels, or back.
func moveIntegers[I int8 | int16](d *IntegerDense, matrix []I, unpack bool) {
	width := len(matrix) / d.out
	for o := range d.out {
		lane := o % integerPanel
		first, shift, apart := d.placeOf(lane)
		panel := viewAs[I](d.words.weights[d.words.index(o-lane, 0):])[first:]
		row := matrix[o*width:][:width]
		for i := range row {
			packed := &panel[i>>shift<<shift*integerPanel+i&(1<<shift-1)*apart]
			if unpack {
				row[i] = *packed
			} else {
				*packed = row[i]
			}
		}
	}
}

// placeOf describes one output of a panel, which holds the weights of 1<<shift inputs
// at a time. Those of this output start at first and lie some integers apart.
func (d *IntegerDense) placeOf(lane int) (first, shift, apart int) {
	switch {
	case d.product == matrices || d.product == splitMatrices:
		// Of each four outputs, two are in one line and two at the same place in the next.
		return lane%4/2*lineBytes + lane/4*16 + lane%2*8, 3, 1
	case d.product == quads || d.product == splitQuads:
		return 4 * lane, 2, 1
	case d.words.set.path == dot.NEON: // four outputs' weights of one input, then of the next
		return lane/4*8 + lane%4, 1, 4
	}
	return 2 * lane, 1, 1
}

func fill(s []float32, value float32) {
	for i := range s {
		s[i] = value
	}
}
