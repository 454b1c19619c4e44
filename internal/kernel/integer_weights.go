package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Quantization is an integer arithmetic that chooses its own scales. The zero value is none.
type Quantization uint8

// The arithmetics.
const (
	Int16 Quantization = iota + 1
	Int8
)

// String returns "none", "int16" or "int8".
func (q Quantization) String() string {
	if q > Int8 {
		return fmt.Sprintf("Quantization(%d)", q)
	}
	return [...]string{"none", Int16: "int16", Int8: "int8"}[q]
}

// Gains reports whether a layer of this shape is faster in q than in float32,
// where a row need not be converted first. The answer decides a network's
// results, so it is the same on every CPU.
func (q Quantization) Gains(in, out int) bool {
	// Rounding an input or scaling an output costs about as much as 24 weights save, and a row as much as 1,024.
	return q != 0 && in <= maxIntegerInputs && int64(in)*int64(out) >= 24*(int64(in)+int64(out))+1024
}

// No Int16 sum overflows, by the Cauchy–Schwarz inequality: a row is scaled to
// the Euclidean length rowLength16, and an output's weights to weightLength16.
// With up to maxIntegerInputs elements, rounding adds less than 700 to either,
// and 33,467 × 63,000 is less than 2³¹.
const (
	maxIntegerInputs  = 1 << 20
	rowLength16       = 32767
	weightLength16    = 62000
	maxWeightLength16 = 63000
)

// IntegerWeights is the matrix of a quantised layer, as a file stores it. The
// weight of input i in output o is
//
//	(integer[o×In + i] - ZeroPoints[o]) × Scales[o] × InputScales[i]
type IntegerWeights struct {
	In, Out     int
	Int16       []int16   // one of these two holds the integers
	Int8        []int8    // unsigned weights are stored less 128, and so are their zero points
	Scales      []float32 // one for each output
	ZeroPoints  []int8    // nil for zeros; only with a [FileScaling]
	InputScales []float32 // powers of two (0 for an input without weights), or nil for ones; never with a [FileScaling]

	// ReadInt8 may stand in for Int8 until [IntegerWeights.Filled]. Files lay their integers out in other ways,
	// and converting all layers before the first is packed would hold the model twice.
	ReadInt8 func(dst []int8)
}

// Filled returns w with its integers. If they have to be read, they go in a buffer that grows as needed.
func (w *IntegerWeights) Filled(buffer *[]int8) *IntegerWeights {
	if w.ReadInt8 == nil {
		return w
	}
	*buffer = slices.Grow((*buffer)[:0], w.In*w.Out)[:w.In*w.Out]
	w.ReadInt8(*buffer)
	filled := *w
	filled.Int8, filled.ReadInt8 = *buffer, nil
	return &filled
}

// A FileScaling is how an ONNX file turns a row into 8-bit integers. Signed
// ones are described plus 128, so that all lie between 0 and 255.
type FileScaling struct {
	// Dynamic is DynamicQuantizeLinear on each row by itself, and needs no other field.
	Dynamic bool
	// Otherwise x becomes min(max(round(x / Scale) + ZeroPoint, Lowest), Highest), with ties to even.
	Scale                      float32
	ZeroPoint, Lowest, Highest uint8
}

// integer returns the integer at an index of the matrix.
func (w *IntegerWeights) integer(i int) int {
	if w.Int16 != nil {
		return int(w.Int16[i])
	}
	return int(w.Int8[i])
}

func (w *IntegerWeights) zeroPoint(output int) int {
	if w.ZeroPoints == nil {
		return 0
	}
	return int(w.ZeroPoints[output])
}

// clone returns a copy that shares no memory with w.
func (w *IntegerWeights) clone() *IntegerWeights {
	return &IntegerWeights{
		In: w.In, Out: w.Out, Int16: slices.Clone(w.Int16), Int8: slices.Clone(w.Int8),
		Scales: slices.Clone(w.Scales), ZeroPoints: slices.Clone(w.ZeroPoints), InputScales: slices.Clone(w.InputScales),
	}
}

// Floats returns the Out×In weights that the integers stand for.
func (w *IntegerWeights) Floats() []float32 {
	w = w.Filled(new([]int8))
	weights := make([]float32, w.Out*w.In)
	for o, scale := range w.Scales {
		zero := w.zeroPoint(o)
		for i := range w.In {
			weight := float64(w.integer(o*w.In+i)-zero) * float64(scale)
			if w.InputScales != nil {
				weight *= float64(w.InputScales[i])
			}
			if math.Abs(weight) > math.MaxFloat32 { // the largest numbers may have been rounded up
				weight = math.Copysign(math.MaxFloat32, weight)
			}
			weights[o*w.In+i] = float32(weight)
		}
	}
	return weights
}

// Check returns an error unless [NewIntegerDense] can be given w, once it is filled, with q and f.
func (w *IntegerWeights) Check(q Quantization, f *FileScaling) error {
	count, others := len(w.Int8), w.Int16 != nil
	if q == Int16 {
		count, others = len(w.Int16), w.Int8 != nil || w.ReadInt8 != nil
	} else if w.ReadInt8 != nil {
		count = w.In * w.Out
	}
	switch {
	case q > Int8 || (q == 0) == (f == nil):
		return errors.New("an integer layer needs either int16, int8 or a file's scaling")
	case w.In < 1 || w.Out < 1 || others || count%w.In != 0 || count/w.In != w.Out:
		return fmt.Errorf("%d integer weights of the layer's type do not make a %d×%d matrix", count, w.Out, w.In)
	case len(w.Scales) != w.Out:
		return fmt.Errorf("%d scales for %d outputs", len(w.Scales), w.Out)
	case slices.ContainsFunc(w.Scales, notFinite):
		return errors.New("a scale of the weights is NaN or infinite")
	case f != nil:
		return w.checkForFile(f)
	case w.ZeroPoints != nil:
		return fmt.Errorf("%v weights have no zero points", q)
	case w.InputScales != nil && len(w.InputScales) != w.In:
		return fmt.Errorf("%d input scales for %d inputs", len(w.InputScales), w.In)
	case slices.ContainsFunc(w.InputScales, notPowerOfTwo):
		return errors.New("an input scale is not a power of two")
	case w.In > maxIntegerInputs:
		return fmt.Errorf("an %v layer has at most %d inputs, not %d", q, maxIntegerInputs, w.In)
	case q == Int16:
		return w.checkLengths()
	}
	return nil
}

func (w *IntegerWeights) checkForFile(f *FileScaling) error {
	switch {
	case w.InputScales != nil:
		return errors.New("a layer with a file's scaling has no input scales")
	case w.ZeroPoints != nil && len(w.ZeroPoints) != w.Out:
		return fmt.Errorf("%d zero points for %d outputs", len(w.ZeroPoints), w.Out)
	case f.Dynamic:
		return nil
	case f.Scale == 0 || notFinite(f.Scale):
		return fmt.Errorf("the scale of the inputs is %v", f.Scale)
	case f.Lowest > f.Highest:
		return fmt.Errorf("the inputs are limited to the empty range from %d to %d", f.Lowest, f.Highest)
	}
	return nil
}

func (w *IntegerWeights) checkLengths() error {
	for o := range w.Out {
		var squares int64
		for _, n := range w.Int16[o*w.In:][:w.In] {
			squares += int64(n) * int64(n)
		}
		if squares > maxWeightLength16*maxWeightLength16 {
			return fmt.Errorf("the int16 weights of output %d have a length above %d, so their sums could overflow", o, maxWeightLength16)
		}
	}
	return nil
}

func notPowerOfTwo(x float32) bool {
	fraction, _ := math.Frexp(float64(x))
	return fraction != 0.5 && x != 0
}
