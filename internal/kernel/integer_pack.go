package kernel

import (
	"slices"
	"unsafe"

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
	set.tileKernels = set.integer
	inputBytes, line, terms := 2, integerPanel, 1
	switch d.product {
	case quads:
		inputBytes = 1
	case bytePairs:
		line /= 2
	}
	switch d.quantization {
	case Int16:
		d.quantize = set.quantize[byLength][inputBytes]
	case Int8:
		d.quantize = set.quantize[byExtent][inputBytes]
	default:
		d.quantize, terms = set.quantize[byFile][inputBytes], 2
	}
	// The rows are read twice, so they should stay in the level-1 cache.
	d.rowsPerCall = max(1, level1Bytes/3/(4*Padded[float32](d.in)))
	depth := (d.in*inputBytes + 7) / 8 * 2 // the tiles need it even
	d.words = Dense[float32]{
		set: set, in: depth, out: d.out, panel: integerPanel, line: line,
		stride:  (depth*line/integerPanel + terms + 1) | 1,
		xStride: Padded[float32](depth + 3), // the kernels that round a row use three words of its trailer
		flags:   firstProduct<<d.product + terms*zeroPointTerm,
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
	if d.quantization == Int16 {
		moveIntegers(d, w.Int16, false)
	} else {
		moveIntegers(d, w.Int8, false)
	}
	for o, scale := range w.Scales {
		var sum int32
		if d.quantization != Int16 {
			for _, n := range w.Int8[o*d.in:][:d.in] {
				sum += int32(n)
			}
		}
		trailer := d.outputTrailer(o)
		integers := viewAs[int32](trailer)
		if integers[0] = -sum; d.terms() == 2 {
			integers[integerPanel] = -int32(w.zeroPoint(o))
		}
		trailer[d.terms()*integerPanel] = scale
	}
}

// Weights returns a copy of the weights that the layer was made from.
func (d *IntegerDense) Weights() *IntegerWeights {
	w := d.plain.clone()
	switch {
	case d.product == 0:
	case d.quantization == Int16:
		w.Int16 = make([]int16, d.out*d.in)
		moveIntegers(d, w.Int16, true)
	default:
		w.Int8 = make([]int8, d.out*d.in)
		moveIntegers(d, w.Int8, true)
	}
	return w
}

// moveIntegers copies an Out×In matrix into the panels, or back.
func moveIntegers[I int8 | int16](d *IntegerDense, matrix []I, unpack bool) {
	// A line has the weights of 1<<shift inputs, output by output. NEON takes
	// pairs input by input instead, within each group of four outputs.
	shift, group := 1, 1
	if d.product == quads {
		shift = 2
	} else if d.words.set.path == dot.NEON {
		group = 4
	}
	for o := range d.out {
		lane := o % integerPanel
		panel := viewAs[I](d.words.weights[d.words.index(o-lane, 0):])[(lane-lane%group)<<shift+lane%group:]
		row := matrix[o*d.in:][:d.in]
		for i := range row {
			packed := &panel[i>>shift<<shift*integerPanel+i&(1<<shift-1)*group]
			if unpack {
				row[i] = *packed
			} else {
				*packed = row[i]
			}
		}
	}
}

// viewAs returns the memory of some words as integers.
func viewAs[I int8 | int16 | int32](words []float32) []I {
	return unsafe.Slice((*I)(unsafe.Pointer(&words[0])), len(words)*(4/int(unsafe.Sizeof(I(0)))))
}

func fill(s []float32, value float32) {
	for i := range s {
		s[i] = value
	}
}
