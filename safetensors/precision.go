package safetensors

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/modelfile"
)

// Precision is a floating-point type, which prints as a name such as "float32".
// It is the same type as onnx.Precision.
type Precision = modelfile.Precision

// The precisions, narrowest first.
const (
	Float16  = modelfile.Float16
	BFloat16 = modelfile.BFloat16
	Float32  = modelfile.Float32
	Float64  = modelfile.Float64
)

var formats = map[Precision]struct {
	size   int
	decode func([]byte) float64
}{
	Float16: {2, func(b []byte) float64 {
		return float64(float16.Frombits(binary.LittleEndian.Uint16(b)).Float32())
	}},
	BFloat16: {2, func(b []byte) float64 {
		return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16))
	}},
	Float32: {4, func(b []byte) float64 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}},
	Float64: {8, func(b []byte) float64 {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}},
}

var dtypes = map[string]Precision{"F16": Float16, "BF16": BFloat16, "F32": Float32, "F64": Float64}

// readValues decodes t, whose data is next in r.
func readValues[T dot.Float](r *bufio.Reader, t *tensor) ([]T, error) {
	format := formats[t.precision()]
	values := make([]T, (t.Offsets[1]-t.Offsets[0])/int64(format.size))
	for done := 0; done < len(values); {
		chunk, err := r.Peek(min(len(values)-done, r.Size()/format.size) * format.size)
		if err != nil {
			return nil, err
		}
		for at := 0; at < len(chunk); at += format.size {
			x := format.decode(chunk[at:])
			values[done] = T(x)
			if !(math.Abs(float64(values[done])) <= math.MaxFloat64) {
				return nil, fmt.Errorf("element %d is %v, which is not a finite %T", done, x, T(0))
			}
			done++
		}
		if _, err := r.Discard(len(chunk)); err != nil {
			return nil, err
		}
	}
	return values, nil
}
