package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// A strip is the columns of a product that are computed together. With
// stripRows rows it has enough chains to keep the multipliers busy.
const stripVectors, stripRows = 2, 4

// productKernels returns the parts of kernel.Set.MatMul.
func productKernels() []Kernel {
	kernels := []Kernel{{
		Name: "transposeStrip", Slot: "transposeStrip", Describe: transposeStrip,
		Params: params([]string{"dst", "src"}, []string{"rows", "depth", "srcStride"}, nil),
	}, {
		Name: "chains", Slot: "chains", Describe: chains,
		Params: params([]string{"dst", "a", "b"}, []string{"count", "depth", "aStride", "bStride", "resume"}, nil),
	}}
	for vectors := 1; vectors <= stripVectors; vectors++ {
		kernels = append(kernels, Kernel{
			Name: fmt.Sprint("strip", vectors), Slot: fmt.Sprintf("strips[%d]", vectors-1),
			Params: params([]string{"dst", "a", "b"},
				[]string{"rows", "depth", "dstStride", "aStride", "bStride", "lastLanes", "resume"}, nil),
			Describe: func(b *vector.Builder) { multiplyStrip(b, vectors) },
		})
	}
	return kernels
}

// inGroups emits body for stripRows of the n at a time, and then for one at a time.
func inGroups(b *vector.Builder, n vector.Int, body func(height int)) {
	for _, height := range []int{stripRows, 1} {
		b.InSteps(n, height, func() { body(height) })
	}
	b.Return()
}

// multiplyStrip multiplies rows of a by a strip of b, whose last vector is read whole.
func multiplyStrip(b *vector.Builder, vectors int) {
	dst, row, last := b.Arg("dst"), b.Arg("a"), newPart(b, b.Arg("lastLanes"))
	inGroups(b, b.Arg("rows"), func(height int) {
		sums := zeros(b, height*vectors)
		eachSum := func(whole, partial func(sum vector.Reg, a vector.Addr)) {
			p, stride := b.Copy(dst), b.ByteArg("dstStride")
			for r := range height {
				for v := range vectors - 1 {
					whole(sums[r*vectors+v], vector.At(p, v*b.Bytes))
				}
				partial(sums[(r+1)*vectors-1], vector.At(p, (vectors-1)*b.Bytes))
				b.AddInt(p, stride)
			}
		}
		b.IfSet(b.Arg("resume"), 0, func() { eachSum(b.Load, last.load) })

		x, z, zStride := b.Strided(b.Copy(row), b.ByteArg("aStride"), height), b.Arg("b"), b.ByteArg("bStride")
		b.Repeat(b.Arg("depth"), func() {
			var columns []vector.Reg
			for v := range vectors {
				columns = append(columns, b.Reg(b.Read(vector.At(z, v*b.Bytes))))
			}
			for r := range height {
				scale := b.Factor(x.At(r, 0))
				for v, column := range columns {
					b.AddScaled(sums[r*vectors+v], column, scale)
				}
			}
			x.Advance(b.Size)
			b.AddInt(z, zStride)
		})
		eachSum(func(sum vector.Reg, a vector.Addr) { b.Store(a, sum) }, last.store)
		skipAhead(b, dst, "dstStride", height)
		skipAhead(b, row, "aStride", height)
	})
}

// chains computes dot products in the first lane alone.
func chains(b *vector.Builder) {
	dst, xRow, zRow := b.Arg("dst"), b.Arg("a"), b.Arg("b")
	inGroups(b, b.Arg("count"), func(height int) {
		sums := zeros(b, height)
		b.IfSet(b.Arg("resume"), 0, func() {
			for r, sum := range sums {
				b.LoadFactor(sum, vector.At(dst, r*b.Size))
			}
		})
		x, z := b.Strided(b.Copy(xRow), b.ByteArg("aStride"), height), b.Strided(b.Copy(zRow), b.ByteArg("bStride"), height)
		b.Repeat(b.Arg("depth"), func() {
			for r, sum := range sums {
				b.AddProduct(sum, b.Factor(x.At(r, 0)), b.Factor(z.At(r, 0)))
			}
			x.Advance(b.Size)
			z.Advance(b.Size)
		})
		for r, sum := range sums {
			b.StoreLane(vector.At(dst, r*b.Size), sum)
		}
		b.Advance(dst, height*b.Size)
		skipAhead(b, xRow, "aStride", height)
		skipAhead(b, zRow, "bStride", height)
	})
}

// transposeStrip turns up to a vector's worth of rows into one vector of a
// strip. It works in squares, and repeats the last row to fill them.
func transposeStrip(b *vector.Builder) {
	dst, src, depth, rows, stride := b.Arg("dst"), b.Arg("src"), b.Arg("depth"), b.Arg("rows"), b.ByteArg("srcStride")
	inSquares(b, depth, func() {
		square := make([]vector.Reg, b.Lanes)
		for r := range square {
			square[r] = b.NewReg()
		}
		loadRows := func(load func(vector.Reg, vector.Addr)) {
			p := b.Copy(src)
			for r, row := range square {
				if r > 0 {
					b.Unless(rows, vector.LessOrEqual, r, func() { b.AddInt(p, stride) })
				}
				load(row, vector.At(p, 0))
			}
		}
		b.IfAtLeast(depth, b.Lanes, func() { loadRows(b.Load) }, func() {
			tail := b.NewTail(depth)
			loadRows(func(row vector.Reg, a vector.Addr) { b.LoadTail(row, a, tail) })
		})
		for r, column := range b.Transpose(square) {
			b.Store(vector.At(dst, r*stripVectors*b.Bytes), column)
		}
		b.Advance(dst, b.Lanes*stripVectors*b.Bytes)
		b.Advance(src, b.Bytes)
	})
	b.Return()
}
