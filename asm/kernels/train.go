package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// blockLines is the length of a row of a gradient block, in cache lines.
const blockLines = 4

// Train returns the kernels that only training needs.
func Train(t vector.Target) []Kernel {
	kernels := []Kernel{updateKernel("sgd", sgd, "beta1"), updateKernel("adam", adam, "beta1", "beta2", "squareScale", "epsilon")}
	for _, rows := range []int{1, 6} {
		for _, lines := range []int{1, blockLines} {
			s := shape{rows, lines * lineBytes / t.VectorBytes}
			if rows*s.vectors+s.vectors+1 > t.Registers {
				continue
			}
			kernels = append(kernels, Kernel{
				Name: fmt.Sprintf("outer%dx%d", rows, lines), Slot: fmt.Sprintf("outer[%d][%d]", rows, lines), Describe: s.outer,
				Params: params([]string{"dst", "a", "b"}, []string{"depth", "count", "aStride", "bStride", "resume"}, nil),
			})
		}
	}
	return kernels
}

// outer computes, for count tiles one below the other,
//
//	for k := range depth {
//		dst[i][j] = fma(a[k][i], b[k][j], dst[i][j])
//	}
func (s shape) outer(b *vector.Builder) {
	dst, column, aStride, bStride := b.Arg("dst"), b.Arg("a"), b.ByteArg("aStride"), b.ByteArg("bStride")
	b.Repeat(b.Arg("count"), func() {
		sums := zeroTile(b, s.rows, s.vectors)
		eachSum := func(move func(vector.Reg, vector.Addr)) {
			for i, row := range sums {
				for v, sum := range row {
					move(sum, vector.At(dst, i*blockLines*lineBytes+v*b.Bytes))
				}
			}
		}
		b.IfSet(b.Arg("resume"), 0, func() { eachSum(b.Load) })
		factors, lanes := b.Copy(column), b.Arg("b")
		b.Repeat(b.Arg("depth"), func() {
			var held []vector.Reg
			for v := range s.vectors {
				held = append(held, b.Reg(b.Read(vector.At(lanes, v*b.Bytes))))
			}
			for i, row := range sums {
				factor := b.Factor(vector.At(factors, i*b.Size))
				for v, sum := range row {
					b.AddScaled(sum, held[v], factor)
				}
			}
			b.AddInt(factors, aStride)
			b.AddInt(lanes, bStride)
		})
		eachSum(func(sum vector.Reg, a vector.Addr) { b.Store(a, sum) })
		b.Advance(dst, s.rows*blockLines*lineBytes)
		b.Advance(column, s.rows*b.Size)
	})
	b.Return()
}
