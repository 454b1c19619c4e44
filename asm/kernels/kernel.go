// Package kernels describes every kernel once, for all instruction sets and
// both element types. The contracts are with the Go code that calls them, in
// the packages dot, internal/kernel and train/internal/kernel.
package kernels

import (
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// A Kernel is a description from which one function is made for each
// instruction set and element type.
type Kernel struct {
	Name     string
	Slot     string // the field of kernel.Set that holds the function, if any
	Params   []vector.Param
	Result   *vector.Param
	Describe func(b *vector.Builder)

	Float32Only bool
	Preemptible bool // for a kernel that users' loops call with no Go function between
}

// params returns the parameters of a kernel from their names.
func params(pointers, integers, elements []string) []vector.Param {
	return slices.Concat(
		vector.Params(vector.Pointer, pointers...),
		vector.Params(vector.Integer, integers...),
		vector.Params(vector.Element, elements...))
}

// recordParams is params for a kernel whose last pointers are to records.
func recordParams(pointers []string, records []vector.Param, integers []string) []vector.Param {
	return slices.Concat(params(pointers, nil, nil), records, params(nil, integers, nil))
}

// fieldOf loads a field of the record at an address.
func fieldOf(b *vector.Builder, r *vector.Record, at vector.Int, name string) vector.Int {
	return b.LoadWord(r.Field(at, 0, name))
}

// zeros returns n registers that start out as 0.
func zeros(b *vector.Builder, n int) []vector.Reg {
	regs := make([]vector.Reg, n)
	for i := range regs {
		regs[i] = b.Variable(b.Const(0))
	}
	return regs
}

// zeroTile returns the sums of some rows, each of some vectors.
func zeroTile(b *vector.Builder, rows, vectors int) [][]vector.Reg {
	sums := make([][]vector.Reg, rows)
	for row := range sums {
		sums[row] = zeros(b, vectors)
	}
	return sums
}

// skipAhead moves p on by count times the argument that stride names, which is in elements.
func skipAhead(b *vector.Builder, p vector.Int, stride string, count int) {
	bytes := b.Arg(stride)
	b.Scale(bytes, count*b.Size)
	b.AddInt(p, bytes)
}
