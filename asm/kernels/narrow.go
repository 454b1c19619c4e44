package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// narrowKernels returns the kernels for layers with few outputs, which put the
// inputs in the lanes. Six outputs' sums fit the registers of every target.
func narrowKernels() []Kernel {
	var kernels []Kernel
	for outputs := 1; outputs <= 6; outputs++ {
		kernels = append(kernels, Kernel{
			Name: fmt.Sprint("narrow", outputs), Slot: fmt.Sprintf("narrow[%d]", outputs),
			Params:   params([]string{"dst", "x", "w", "bias"}, []string{"depth", "rows", "dstStride", "wStride"}, []string{"floor"}),
			Describe: func(b *vector.Builder) { narrow(b, outputs) },
		})
	}
	return kernels
}

// narrow computes max(Σ x[r][k]*w[o][k] + bias[o], floor), with input k going to
// partial sum k mod 16 (mod 8 for float64). The rows of w are padded with zeros.
func narrow(b *vector.Builder, outputs int) {
	dst, row, floor := b.Arg("dst"), b.Arg("x"), b.Parameter("floor")
	b.Repeat(b.Arg("rows"), func() {
		sums := make([][]vector.Reg, outputs)
		for o := range sums {
			sums[o] = zeros(b, lineBytes/b.Bytes)
		}
		x, w := b.Copy(row), b.Strided(b.Arg("w"), b.ByteArg("wStride"), outputs)
		dealOut(b, b.Arg("depth"), lineBytes/b.Bytes, func(slot int, c cursor) {
			inputs := b.Reg(c.read(x))
			for o, sum := range sums {
				b.AddProductFrom(sum[slot], w.At(o, c.offset), inputs)
			}
		}, func() {
			b.Advance(x, lineBytes)
			w.Advance(lineBytes)
		})
		bias := b.Arg("bias")
		for o, sum := range sums {
			term := b.Eval(func(r vector.Reg) { b.LoadFactor(r, vector.At(bias, o*b.Size)) })
			y := b.Add(foldLanes(b, foldRegisters(b, sum), b.Lanes, b.Add), term)
			b.StoreLane(vector.At(dst, o*b.Size), b.Reg(b.Op(vector.AtLeast, y, floor)))
		}
		b.AddInt(row, b.ByteArg("depth"))
		b.AddInt(dst, b.ByteArg("dstStride"))
	})
	b.Return()
}
