package lower

import (
	"encoding/binary"
	"runtime"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A builder is a forward.Graph of either precision, so that the operators need no type parameter.
type builder interface {
	Err() error
	Input() forward.Value
	Apply(f forward.Activation, x forward.Value) forward.Value
	ApplyGroups(f forward.Activation, x forward.Value, group int) forward.Value
	Combine(op forward.Operator, a, b forward.Value) forward.Value
	Select(condition, a, b forward.Value) forward.Value
	Reduce(r forward.Reduction, x forward.Value, group int) forward.Value
	Concat(parts ...forward.Value) forward.Value
	Slice(x forward.Value, from, to int) forward.Value
	Gather(x forward.Value, columns []int) forward.Value

	constant(row ...float64) forward.Value
	standardize(x forward.Value, group int, epsilon float64) forward.Value
	// multiply returns x times a constant matrix.
	multiply(x forward.Value, matrix *tensor) forward.Value
	// holds reports whether v is, in the graph's precision, the same as a float32.
	holds(v float64) bool
}

type graph[T dot.Float] struct{ *forward.Graph[T] }

func newGraph[T dot.Float](inputs int) graph[T] { return graph[T]{forward.NewGraph[T](inputs)} }

func (g graph[T]) constant(row ...float64) forward.Value {
	values := make([]T, len(row))
	for i, v := range row {
		values[i] = T(v)
	}
	return g.Constant(values...)
}

func (g graph[T]) standardize(x forward.Value, group int, epsilon float64) forward.Value {
	return g.Standardize(x, group, T(epsilon))
}

func (g graph[T]) multiply(x forward.Value, matrix *tensor) forward.Value {
	layer := forward.Layer[T]{In: int(matrix.shape[0].n), Out: int(matrix.shape[1].n), Weights: weights[T](matrix)}
	if matrix.transposed {
		return g.Dense(x, layer)
	}
	return g.DenseTransposed(x, layer)
}

func (graph[T]) holds(v float64) bool { return T(float32(v)) == T(v) }

// ElementType returns the ONNX type of T.
func ElementType[T dot.Float]() ir.Type {
	if unsafe.Sizeof(T(0)) == 4 {
		return ir.Float32
	}
	return ir.Float64
}

// weights returns a constant's data as numbers, in place where it can. A copy
// beside the file and the packed network would triple the memory of a load.
func weights[T dot.Float](t *tensor) []T {
	start := unsafe.Pointer(unsafe.SliceData(t.data))
	littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	readable := uintptr(start)%unsafe.Alignof(T(0)) == 0 || readsUnaligned
	if t.elem == ElementType[T]() && littleEndian && readable {
		return unsafe.Slice((*T)(start), len(t.data)/t.elem.Size())
	}
	values := make([]T, t.shape.count())
	for i := range values {
		values[i] = T(t.elem.Float(t.data, i))
	}
	return values
}

// A tensor starts at any byte of the file, which these processors do not mind.
const readsUnaligned = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386"
