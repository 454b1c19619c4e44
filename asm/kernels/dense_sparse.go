package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

func nonzerosKernel(integer bool) Kernel {
	return Kernel{
		Name: "nonzeros", Slot: "nonzeros", Describe: func(b *vector.Builder) { nonzeros(b, integer) },
		Params: params([]string{"list", "x"}, []string{"depth", "rows", "xStride"}, nil),
		Result: &vector.Param{Name: "count", Kind: vector.Integer},
	}
}

// nonzeros lists, for each row, how many of its elements are not zero and then
// their offsets, both in bytes. It returns the number of them in all rows.
func nonzeros(b *vector.Builder, integer bool) {
	var lanes []byte
	for lane := range b.Lanes {
		lanes = vector.AppendLane(lanes, uint64(lane*b.Size), b.Size)
	}
	first := b.Read(vector.At(b.Table(fmt.Sprintf("offsets%dx%d", b.Lanes, 8*b.Size), lanes), 0))
	zero, step := vector.Of(b.Variable(b.Const(0))), b.Variable(b.Bits(uint64(b.Bytes)))
	list, row := b.Arg("list"), b.Arg("x")
	b.Repeat(b.Arg("rows"), func() {
		b.Advance(list, b.Size)
		start, x, offsets := b.Copy(list), b.Copy(row), b.Variable(first)
		sweep(b, b.Arg("depth"), []vector.Int{x}, func(c cursor) {
			found, v := b.NewReg(), c.read(x)
			if integer { // compared as a float, the word 0x80000000 would pass for zero
				v = b.Eval(func(dst vector.Reg) { b.ToFloat(dst, b.Reg(v)) })
			}
			count := b.Compress(found, b.Is(v, vector.NotEqual, zero), offsets)
			b.Store(vector.At(list, 0), found)
			b.Scale(count, b.Size)
			b.AddInt(list, count)
			b.Do(vector.AddBits, offsets, offsets, step)
		})
		length := b.Copy(list)
		b.SubInt(length, start)
		b.StoreInt(vector.At(start, -b.Size), length)
		b.AddInt(row, b.ByteArg("xStride"))
	})
	b.SubInt(list, b.Arg("list"))
	b.ShiftInt(list, int(b.ByType(2, 3)))
	b.SubInt(list, b.Arg("rows"))
	b.ReturnInt(list)
}

func (s tile) sparseKernel() Kernel {
	return Kernel{
		Name: fmt.Sprintf("sparse1x%d", s.vectors), Slot: fmt.Sprintf("sparseTiles[%d]", s.vectors), Describe: s.describeSparse,
		Params: params([]string{"dst", "x", "w", "bias", "list"},
			[]string{"depth", "rows", "dstStride", "xStride", "panelStride", "lastLanes", "flags"}, nil),
	}
}

// describeSparse is the tile for one row after another, with only the inputs that nonzeros has listed.
func (s tile) describeSparse(b *vector.Builder) {
	dst, x, w, list, stride := b.Arg("dst"), b.Arg("x"), b.Arg("w"), b.Arg("list"), s.panelStride(b)
	// at takes over two offsets, into the row and into the panels.
	at := func(input, line vector.Int) operands {
		b.AddInt(input, x)
		b.AddInt(line, w)
		return operands{inputs: b.Strided(input, 0, 1), panels: s.panels(b, line, stride)}
	}
	b.Repeat(b.Arg("rows"), func() {
		sums, length := s.start(b, dst), b.LoadInt(vector.At(list, 0))
		b.Advance(list, b.Size)
		var end vector.Int
		if s.integer {
			end = b.ByteArg("depth")
		}
		s.withProduct(b, func(p vector.Product) {
			linePerInput := p.Stored(lineBytes) / b.Size
			b.InSteps(length, b.Size, func() {
				line := b.LoadInt(vector.At(list, 0))
				input := b.Copy(line)
				b.Scale(line, linePerInput)
				s.multiply(b, p, sums, at(input, line), 0)
				b.Advance(list, b.Size)
			})
			if s.integer {
				b.Scale(end, linePerInput)
			}
		})
		var trailers operands
		if s.integer {
			trailers = at(b.ByteArg("depth"), end)
		}
		s.finish(b, sums, dst, trailers)
		skipAhead(b, x, "xStride", 1)
		skipAhead(b, dst, "dstStride", 1)
	})
	b.Return()
}
