package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// lineBytes is the size of a line of a panel: the weights that one factor multiplies.
const lineBytes = 64

// widestTile is the most vectors of outputs in a tile.
const widestTile = 8

// The bits of a tile's flags, as tileFlags in internal/kernel numbers them.
const (
	resumeBit = iota
	addBiasBit
	rectifyBit
	zeroPointsBit
	productBits // plus a [vector.Product], which an integer tile then uses

	zeroPointTermsShift = 10
)

// A shape is the rows and the vectors of outputs whose sums stay in registers.
type shape struct{ rows, vectors int }

// A tile computes a shape of a dense layer's outputs.
type tile struct {
	shape
	integer bool
}

// tileKernels returns the tiles that fit the registers. Those of one row come in
// every width: their time is set by the latency of a sum, not by their width,
// so a row should be cut into as few as possible.
func tileKernels(t vector.Target, integer bool) []Kernel {
	kernels := []Kernel{nonzerosKernel(integer)}
	for rows := 1; rows <= 6; rows++ {
		for vectors := 1; vectors <= widestTile; vectors++ {
			s := tile{shape{rows, vectors}, integer}
			if rows == 1 {
				kernels = append(kernels, s.kernel(), s.sparseKernel())
			} else if s.isWanted(t) {
				kernels = append(kernels, s.kernel())
			}
		}
	}
	return kernels
}

// isWanted chooses among the tiles of several rows.
func (s tile) isWanted(t vector.Target) bool {
	// The sums, the side that multiply holds, and the side that it streams.
	registers := s.rows*s.vectors + min(s.rows, s.vectors) + 1
	if !s.integer {
		return registers <= t.Registers && s.vectors&(s.vectors-1) == 0
	}
	// Every width up to a panel is needed, since a tile that starts within one would miss its trailer.
	return registers <= t.Registers && (s.vectors == 2 || s.vectors == 4 || s.vectors*t.VectorBytes <= lineBytes)
}

func (s tile) kernel() Kernel {
	return Kernel{
		Name: fmt.Sprintf("tile%dx%d", s.rows, s.vectors), Slot: fmt.Sprintf("tiles[%d][%d]", s.rows, s.vectors),
		Params: params([]string{"dst", "x", "w", "bias"},
			[]string{"depth", "count", "dstStride", "xStride", "panelStride", "lastLanes", "ahead", "aheadStep", "flags"}, nil),
		Describe: s.describe,
	}
}

// describe computes, for count tiles one below the other, or side by side if they have one row,
//
//	for k := range depth {
//		sum[r][o] += x[r][k] × w[k][o]
//	}
//
// For integers, x[r][k] and w[k][o] are two or four numbers each, and × is their dot product.
func (s tile) describe(b *vector.Builder) {
	s.eachTile(b, func(dst vector.Int, first func() operands, ahead prefetcher) {
		sums := s.start(b, dst)
		at := first()
		s.accumulate(b, sums, at, ahead)
		s.finish(b, sums, dst, at)
	})
}

// eachTile emits the loop over a call's tiles around the code of one. That code calls first
// for pointers to the start of its operands, so they take no registers before it needs them.
func (s tile) eachTile(b *vector.Builder, one func(dst vector.Int, first func() operands, ahead prefetcher)) {
	x, dst, ahead := b.Arg("x"), b.Arg("dst"), s.newPrefetcher(b)
	var w, column vector.Int // only where the tiles are side by side
	first := func() operands {
		var xStride vector.Int
		if s.rows > 1 {
			xStride = b.ByteArg("xStride")
		}
		inputs := b.Strided(b.Copy(x), xStride, s.rows)
		if w == 0 {
			return operands{inputs: inputs, panels: s.panels(b, b.Arg("w"), s.panelStride(b))}
		}
		return operands{inputs, s.panels(b, b.Copy(w), s.panelStride(b)), column}
	}
	switch {
	case s.rows == 1 && s.vectors < widestTile: // count is always 1
		one(dst, first, ahead)
	case s.rows == 1:
		w, column = b.Arg("w"), b.Copy(dst)
		b.SubInt(column, dst) // to start at 0
		b.Repeat(b.Arg("count"), func() {
			one(dst, first, ahead)
			skipAhead(b, w, "panelStride", s.panelCount(b))
			b.Advance(dst, s.vectors*b.Bytes)
			b.Advance(column, s.vectors*b.Bytes)
		})
	default:
		b.Repeat(b.Arg("count"), func() {
			one(dst, first, ahead)
			skipAhead(b, x, "xStride", s.rows)
			skipAhead(b, dst, "dstStride", s.rows)
		})
	}
	b.Return()
}

// accumulate is the tile's loop.
func (s tile) accumulate(b *vector.Builder, sums [][]vector.Reg, at operands, ahead prefetcher) {
	depth, sets := b.Arg("depth"), [][][]vector.Reg{sums}
	// So few sums would wait on each other. Integers may be added in any order, so the odd lines get their own.
	if s.integer && s.rows == 1 && s.vectors <= 4 {
		sets = append(sets, zeroTile(b, 1, s.vectors))
	}
	// A tile that is full of sums leaves the CPU no spare cycles for moving its pointers, so its loop is unrolled.
	full := 2*s.rows*s.vectors > b.Target().Registers || s.rows == 4 && 8*s.vectors == b.Target().Registers
	s.withProduct(b, func(p vector.Product) {
		steps := func(n int, ahead prefetcher) func() {
			prefetch := ahead.forLoop(b, p, at, n)
			return func() {
				for k := range n {
					s.multiply(b, p, sets[k%len(sets)], at, k)
				}
				prefetch()
				at.advance(b, p, n)
			}
		}
		switch {
		case len(sets) == 2 || s.integer && full && s.rows == 6: // an integer tile's depth is even
			b.InSteps(depth, 2, steps(2, ahead))
		case !s.integer && full:
			b.InSteps(depth, 2, steps(2, ahead))
			b.Unless(depth, vector.Equal, 0, steps(1, prefetcher{}))
		default:
			b.Repeat(depth, steps(1, ahead))
		}
	})
	for _, odd := range sets[1:] {
		for v, sum := range sums[0] {
			b.Do(vector.AddBits, sum, sum, odd[0][v])
		}
	}
}

// withProduct emits a loop for each product that the flags may ask for. They
// share the rest of the tile, which is most of its code.
func (s tile) withProduct(b *vector.Builder, loop func(vector.Product)) {
	if !s.integer {
		loop(vector.Floats)
		return
	}
	flags := b.Arg("flags")
	for _, p := range b.Target().Products {
		b.IfSet(flags, productBits+int(p), func() { loop(p) })
	}
}

// operands is a tile's position in its rows of x and in its panels.
type operands struct {
	inputs, panels vector.Strided
	column         vector.Int // the tile's offset in the bias, in bytes; absent unless tiles are side by side
}

func (o operands) input(b *vector.Builder, row, k int) vector.Addr { return o.inputs.At(row, k*b.Size) }

// weights returns the address of a vector of outputs in line k.
func (o operands) weights(b *vector.Builder, p vector.Product, v, k int) vector.Addr {
	inLine := lineBytes / b.Bytes
	return o.panels.At(v/inLine, p.Stored(k*lineBytes+v%inLine*b.Bytes))
}

func (o operands) advance(b *vector.Builder, p vector.Product, lines int) {
	o.inputs.Advance(lines * b.Size)
	o.panels.Advance(p.Stored(lines * lineBytes))
}

func (s tile) panelCount(b *vector.Builder) int {
	return (s.vectors*b.Bytes + lineBytes - 1) / lineBytes
}

func (s tile) panelStride(b *vector.Builder) vector.Int {
	if s.panelCount(b) == 1 {
		return 0
	}
	return b.ByteArg("panelStride")
}

func (s tile) panels(b *vector.Builder, first, stride vector.Int) vector.Strided {
	return b.Strided(first, stride, s.panelCount(b))
}

// multiply adds the products of factor k of each row and line k of the panels.
// It holds the shorter side in registers and streams the longer one past it.
func (s tile) multiply(b *vector.Builder, p vector.Product, sums [][]vector.Reg, at operands, k int) {
	factor := func(row int) vector.Reg { return b.Factor(at.input(b, row, k)) }
	weights := func(v int) vector.Reg {
		r := b.NewReg()
		b.LoadWeights(p, r, at.weights(b, p, v, k))
		return r
	}
	var held []vector.Reg
	switch {
	case s.rows == 1:
		f := factor(0)
		for v, sum := range sums[0] {
			b.AccumulateFrom(p, sum, at.weights(b, p, v, k), f)
		}
	// Five rows of AVX2 just fit too, and Zen 5 then keeps its multipliers 2% busier.
	case s.rows < s.vectors || !s.integer && s.rows*(s.vectors+1)+1 == b.Target().Registers:
		// An integer product passes through a register. If none is free, the
		// last row's factor is not held but loaded each time, and the product overwrites it.
		room := b.Target().Registers - s.rows*s.vectors - 1
		if s.integer {
			room--
		}
		for row := range min(s.rows, room) {
			held = append(held, factor(row))
		}
		for v := range s.vectors {
			w := weights(v)
			for row := range s.rows {
				if row < len(held) {
					b.Accumulate(p, sums[row][v], w, held[row])
				} else {
					b.Accumulate(p, sums[row][v], w, factor(row))
				}
			}
		}
	default:
		for v := range s.vectors {
			held = append(held, weights(v))
		}
		for row := range s.rows {
			f := factor(row)
			for v, w := range held {
				b.Accumulate(p, sums[row][v], w, f)
			}
		}
	}
}
