package safetensors

import (
	"bufio"
	"fmt"
	"math"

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

var dtypes = map[string]Precision{"F16": Float16, "BF16": BFloat16, "F32": Float32, "F64": Float64}

// readValues decodes t, whose data is next in r.
func readValues[T dot.Float](r *bufio.Reader, t *tensor) ([]T, error) {
	precision := t.precision()
	size := precision.Size()
	values := make([]T, (t.Offsets[1]-t.Offsets[0])/int64(size))
	for done := 0; done < len(values); {
		chunk, err := r.Peek(min(len(values)-done, r.Size()/size) * size)
		if err != nil {
			return nil, err
		}
		for i := range len(chunk) / size {
			x := precision.Decode(chunk, i)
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
