package kernels

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/asm/vector"
)

// narrowKernels returns the kernels for layers with few outputs, which put the
// inputs in the lanes. Six outputs' sums fit the registers of every target.
func narrowKernels() []Kernel {
	var kernels []Kernel
	for outputs := 1; outputs <= 6; outputs++ {
		kernels = append(kernels, Kernel{
			Name: fmt.Sprint("narrow", outputs), Slot: fmt.Sprintf("narrow[%d]", outputs),
			Params:   params([]string{"dst", "x", "w", "bias"}, []string{"outputs", "depth", "rows", "dstStride", "wStride"}, []string{"floor"}),
			Describe: func(b *vector.Builder) { narrow(b, outputs) },
		})
	}
	return kernels
}

// narrow computes max(Σ x[r][k]*w[o][k] + bias[o], floor), with input k going to
// partial sum k mod 16 (mod 8 for float64). The rows of w are padded with zeros.
func narrow(b *vector.Builder, outputs int) {
	dst, row, floor := b.Arg("dst"), b.Arg("x"), b.Parameter("floor")
	var tail vector.Tail
	if outputs%b.Lanes > 1 {
		count := b.Arg("outputs")
		b.Advance(count, outputs%b.Lanes-outputs)
		tail = b.NewTail(count)
	}
	b.Repeat(b.Arg("rows"), func() {
		sums := zeroTile(b, outputs, lineBytes/b.Bytes)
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
		bias, offset := b.Arg("bias"), 0
		for group := range slices.Chunk(sums, b.Lanes) {
			folded := foldOutputs(b, group)
			finish := func(term vector.Vec) vector.Vec { return b.Op(vector.AtLeast, b.Add(folded, term), floor) }
			if len(group) == 1 {
				term := vector.Of(b.Factor(vector.At(bias, offset)))
				b.StoreLane(vector.At(dst, offset), b.Reg(finish(term)))
				continue
			}
			c := cursor{b: b, offset: offset, onTail: len(group) < b.Lanes, tail: tail}
			c.write(dst, finish(c.read(bias)))
			offset += b.Bytes
		}
		b.AddInt(row, b.ByteArg("depth"))
		b.AddInt(dst, b.ByteArg("dstStride"))
	})
	b.Return()
}

// foldOutputs folds the partial sums of each output in the order of foldLanes,
// and leaves output o in lane o. Two outputs share each step where they can.
func foldOutputs(b *vector.Builder, partial [][]vector.Reg) vector.Vec {
	var sums []vector.Vec
	for _, regs := range partial {
		sums = append(sums, foldRegisters(b, regs))
	}
	for distance := b.Lanes / 2; distance > 0; distance /= 2 {
		for o := range min(distance, len(sums)) {
			if o+distance >= len(sums) {
				sums[o] = b.Add(sums[o], swapped(b, sums[o], distance))
				continue
			}
			low, high := b.NewReg(), b.NewReg()
			b.Exchange(low, high, b.Reg(sums[o]), b.Reg(sums[o+distance]), distance)
			sums[o] = b.Add(vector.Of(low), vector.Of(high))
		}
		sums = sums[:min(distance, len(sums))]
	}
	return sums[0]
}
