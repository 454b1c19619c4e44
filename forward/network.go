// Package forward runs neural networks of dense layers: on a row, on each step of
// it with attention between them, on a window of steps, or on a step and a state.
//
// Describe a stack of layers to [New] or [FromFlat], or anything else to a
// [Graph]. Call [Network.Run] on any number of rows of floats, or
// [Network.RunFields] on named slices of floats, integers and text. A network promises:
//
//   - Same bits. A row's result depends on the network and the row alone: not
//     on the batch, the threads, alignment, or which of AVX2, AVX-512 and NEON
//     ran it (all NaNs count as one). The generic path differs from those three
//     by rounding.
//   - Accuracy. Sigmoid, tanh and exp are within 4 ULP for every input, unless
//     the network is quantised. Integers are exact.
//   - NaN is never hidden, unless the model tests for it, and never spreads to another row.
//   - It is safe to share between goroutines, and running does not allocate in
//     steady use. It keeps the scratch of its calls, at most one for each processor.
//   - It never delays the garbage collector by much more than 100 µs.
package forward

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/network"
)

// A Network is ready to run. Any number of goroutines may use it at once.
type Network[T dot.Float] opaqueNetwork[T]

func (n *Network[T]) inner() *network.Network[T] { return (*network.Network[T])(n) }

// Inputs returns the number of elements in a row of input.
func (n *Network[T]) Inputs() int { return n.inner().Inputs() }

// Outputs returns the number of elements in a row of output.
func (n *Network[T]) Outputs() int { return n.inner().Outputs() }

// Path returns the path that the network runs on.
func (n *Network[T]) Path() dot.Path { return n.inner().Settings().Path }

// Run computes a row of out for each row of in. Both hold their rows one after
// the other. If their lengths do not fit the network and each other, or if they
// overlap, Run returns an error and leaves out as it was.
//
// A row holds all the fields side by side, as floats. Where the network needs an
// integer exactly, a value that is fractional or too large for T to hold is a
// [*RowError], as is an id outside its table. Text needs [Network.RunFields].
func (n *Network[T]) Run(out, in []T) error { return (*network.Network[T])(n).Run(out, in) }

// RunFields is Run on the caller's own slices, one for each field, in any order.
// Each holds its field's rows one after the other. A slice of any numeric type
// suits any numeric field. Integers given for a Float field are rounded; any other
// value that would change on the way in or out is a [*RowError].
//
// An input that is given for one row only is shared by all the rows, as a user is
// by the items to be scored, and what depends on it alone is computed once. An
// input that no output depends on may be left out, unless the model limits its length.
//
// An input with an open axis needs [Data.WithLengths]. [Network.OutputSize] tells
// how long the slice of an output with one must be.
func (n *Network[T]) RunFields(out, in []Data) error {
	return n.inner().RunFields(network.AsData(out), network.AsData(in))
}

// OutputSize returns how many elements [Network.RunFields] gives an output for some inputs.
func (n *Network[T]) OutputSize(output string, in []Data) (int, error) {
	return n.inner().OutputSize(output, network.AsData(in))
}

// AppendLengths appends to lengths how many steps each row of some inputs has along
// an axis, such as the [Field.Axis] of an output, and returns the extended slice.
func (n *Network[T]) AppendLengths(lengths []int, axis string, in []Data) ([]int, error) {
	return n.inner().AppendLengths(lengths, axis, network.AsData(in))
}

// A RowError tells which row of a call could not be computed, and why. It is the
// first such row: those before it have their results, and the others may not.
type RowError struct {
	Row     int    // counted from 0
	Field   string // the input or output at fault, or "" if it is no single one
	Column  int    // within the row's elements of that field, or -1 if their number is at fault
	Value   string // such as 1000, NaN or "Paris", quotes included
	Problem string // such as "is not a category that the model knows"
}

func (e *RowError) Error() string { return (*network.RowError)(e).Error() }
