package modelfile

import "fmt"

// Precision is a floating-point type.
type Precision int

// The precisions, narrowest first.
const (
	Float16 Precision = iota + 1
	BFloat16
	Float32
	Float64
)

// String returns "float16", "bfloat16", "float32" or "float64".
func (p Precision) String() string {
	if p < Float16 || p > Float64 {
		return fmt.Sprintf("Precision(%d)", int(p))
	}
	return [...]string{Float16: "float16", BFloat16: "bfloat16", Float32: "float32", Float64: "float64"}[p]
}
