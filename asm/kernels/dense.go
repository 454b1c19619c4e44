package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// lineBytes is the size of one input's weights in a panel.
const lineBytes = 64

// The bits of a tile's flags.
const (
	resumeBit = iota
	addBiasBit
	rectifyBit
)

// Dense returns the kernels of packed dense layers.
func Dense(t vector.Target) []Kernel {
	kernels := []Kernel{
		nonzerosKernel(),
		chainKernel(),
		{
			Name: "peak", Slot: "peak", Describe: peak,
			Params: params(nil, []string{"rounds"}, nil),
			Result: &vector.Param{Name: "multiplyAdds", Kind: vector.Integer},
		},
	}
	for _, s := range shapes(t) {
		kernels = append(kernels, Kernel{
			Name: fmt.Sprintf("tile%dx%d", s.rows, s.vectors), Slot: fmt.Sprintf("tiles[%d][%d]", s.rows, s.vectors),
			Params: params([]string{"dst", "x", "w", "bias"},
				[]string{"depth", "count", "dstStride", "xStride", "panelStride", "lastLanes", "flags"}, nil),
			Describe: s.tile,
		})
		if s.rows == 1 {
			kernels = append(kernels, s.sparseKernel())
		}
	}
	return append(kernels, narrowKernels()...)
}

// A shape is the rows and the vectors of outputs whose sums a tile keeps in registers.
type shape struct{ rows, vectors int }

// shapes returns the tiles that fit the registers. A single row waits on each
// of its chains once for every tile it is cut into, so it has every width.
func shapes(t vector.Target) []shape {
	var all []shape
	for rows := 1; rows <= 6; rows++ {
		for vectors := 1; vectors <= 8; vectors++ {
			fits := rows*vectors+min(rows, vectors)+1 <= t.Registers
			if rows == 1 || fits && vectors&(vectors-1) == 0 {
				all = append(all, shape{rows, vectors})
			}
		}
	}
	return all
}

// tile computes, for count tiles one below the other,
//
//	for k := range depth {
//		sum[r][o] = fma(x[r][k], w[k][o], sum[r][o])
//	}
func (s shape) tile(b *vector.Builder) {
	x, dst := b.Arg("x"), b.Arg("dst")
	one := func() {
		sums := s.start(b, dst)
		var xStride vector.Int
		if s.rows > 1 {
			xStride = b.ByteArg("xStride")
		}
		inputs, depth := b.Strided(b.Copy(x), xStride, s.rows), b.Arg("depth")
		weights := s.panels(b, b.Arg("w"), s.panelStride(b))
		steps := func(n int) func() {
			return func() {
				for k := range n {
					s.multiply(b, sums, func(row int) vector.Addr { return inputs.At(row, k*b.Size) }, weights, k)
				}
				inputs.Advance(n * b.Size)
				weights.Advance(n * lineBytes)
			}
		}
		// Only tiles that are full of sums are short of slots for the pointer updates.
		if 2*s.rows*s.vectors > b.Target().Registers {
			b.InSteps(depth, 2, steps(2))
			b.Unless(depth, vector.Equal, 0, steps(1))
		} else {
			b.Repeat(depth, steps(1))
		}
		s.finish(b, sums, dst)
	}
	if s.rows == 1 { // count is always 1
		one()
	} else {
		b.Repeat(b.Arg("count"), func() {
			one()
			s.skipRows(b, x, "xStride")
			s.skipRows(b, dst, "dstStride")
		})
	}
	b.Return()
}

func (s shape) panelCount(b *vector.Builder) int {
	return (s.vectors*b.Bytes + lineBytes - 1) / lineBytes
}

func (s shape) panelStride(b *vector.Builder) vector.Int {
	if s.panelCount(b) == 1 {
		return 0
	}
	return b.ByteArg("panelStride")
}

func (s shape) panels(b *vector.Builder, first, stride vector.Int) vector.Strided {
	return b.Strided(first, stride, s.panelCount(b))
}

func (s shape) skipRows(b *vector.Builder, p vector.Int, stride string) {
	bytes := b.Arg(stride)
	b.Scale(bytes, s.rows*b.Size)
	b.AddInt(p, bytes)
}

// multiply adds the products of one input of each row and line k of the panels.
// It holds the shorter side in registers and streams the longer one past it.
func (s shape) multiply(b *vector.Builder, sums [][]vector.Reg, input func(row int) vector.Addr, panels vector.Strided, k int) {
	factor := func(row int) vector.Reg {
		r := b.NewReg()
		b.LoadFactor(r, input(row))
		return r
	}
	weights := func(v int) vector.Addr { return panels.At(v*b.Bytes/lineBytes, k*lineBytes+v*b.Bytes%lineBytes) }
	var held []vector.Reg
	switch {
	case s.rows == 1:
		f := factor(0)
		for v, sum := range sums[0] {
			b.AddScaledFrom(sum, weights(v), f)
		}
	case s.rows < s.vectors:
		for row := range s.rows {
			held = append(held, factor(row))
		}
		for v := range s.vectors {
			w := b.Reg(b.Read(weights(v)))
			for row, f := range held {
				b.AddScaled(sums[row][v], w, f)
			}
		}
	default:
		for v := range s.vectors {
			held = append(held, b.Reg(b.Read(weights(v))))
		}
		for row := range s.rows {
			f := factor(row)
			for v, w := range held {
				b.AddScaled(sums[row][v], w, f)
			}
		}
	}
}

func (s shape) start(b *vector.Builder, dst vector.Int) [][]vector.Reg {
	sums := make([][]vector.Reg, s.rows)
	for row := range sums {
		sums[row] = zeros(b, s.vectors)
	}
	b.IfSet(b.Arg("flags"), resumeBit, func() { s.transfer(b, sums, dst, b.Load, b.LoadTail) })
	return sums
}

func (s shape) finish(b *vector.Builder, sums [][]vector.Reg, dst vector.Int) {
	flags := b.Arg("flags")
	b.IfSet(flags, addBiasBit, func() {
		bias := b.Arg("bias")
		for v := range s.vectors {
			term := b.Reg(b.Read(vector.At(bias, v*b.Bytes)))
			for _, row := range sums {
				b.Do(vector.Add, row[v], row[v], term)
			}
		}
	})
	// A bias is never -0, so neither is a sum now, and the back ends agree.
	b.IfSet(flags, rectifyBit, func() {
		zero := b.Reg(b.Const(0))
		for _, row := range sums {
			for _, sum := range row {
				b.Do(vector.AtLeast, sum, sum, zero)
			}
		}
	})
	s.transfer(b, sums, dst,
		func(sum vector.Reg, a vector.Addr) { b.Store(a, sum) },
		func(sum vector.Reg, a vector.Addr, t vector.Tail) { b.StoreTail(a, sum, t) })
}

// transfer moves the sums to or from dst. The last vector of each row may be partial.
func (s shape) transfer(b *vector.Builder, sums [][]vector.Reg, dst vector.Int,
	whole func(vector.Reg, vector.Addr), part func(vector.Reg, vector.Addr, vector.Tail),
) {
	var stride vector.Int
	if s.rows > 1 {
		stride = b.ByteArg("dstStride")
	}
	rows, last := b.Strided(dst, stride, s.rows), s.vectors-1
	for r, row := range sums {
		for v, sum := range row[:last] {
			whole(sum, rows.At(r, v*b.Bytes))
		}
	}
	lanes, done := b.Arg("lastLanes"), b.NewLabel("moved")
	b.Unless(lanes, vector.Less, b.Lanes, func() {
		for r, row := range sums {
			whole(row[last], rows.At(r, last*b.Bytes))
		}
		b.Jump(done)
	})
	tail := b.NewTail(lanes)
	for r, row := range sums {
		part(row[last], rows.At(r, last*b.Bytes), tail)
	}
	b.Mark(done)
}

// peak runs as many independent chains as the largest tile has, with no loads.
func peak(b *vector.Builder) {
	sums := zeros(b, b.Target().Registers*3/4)
	x, y := b.Variable(b.Const(0.7)), b.Variable(b.Const(0.3))
	b.Repeat(b.Arg("rounds"), func() {
		for _, sum := range sums {
			b.AddProduct(sum, x, y)
		}
	})
	count := b.Arg("rounds")
	b.Scale(count, len(sums)*b.Lanes)
	b.ReturnInt(count)
}
