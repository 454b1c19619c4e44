package safetensors

import "github.com/fastforward/fastforward/internal/modelfile"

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
