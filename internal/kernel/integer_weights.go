package kernel

import "fmt"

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

// IntegerWeights is the matrix of a quantised layer, as a file stores it. The
// weight of input i in output o is
//
//	(integer[o×In + i] - ZeroPoints[o]) × Scales[o] × InputScales[i]
type IntegerWeights struct {
	In, Out     int
	Int16       []int16   // one of these two holds the integers
	Int8        []int8    // unsigned weights are stored less 128, and so are their zero points
	Scales      []float32 //
	ZeroPoints  []int8    // nil for zeros; only with a [FileScaling]
	InputScales []float32 // powers of two, or nil for ones; never with a [FileScaling]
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
