package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// A byteTile is an integer tile for a target with [vector.Bytes]. It takes eight
// inputs at a step, and two rows of bytes at a time. integer_bytes.go in
// internal/kernel draws its operands.
type byteTile struct {
	tile
	matrices bool // multiplies with AddMatrixProduct, not AddQuads
	// split is for int16 numbers. The low and the high bytes of a row are two rows
	// of bytes, which pass over the high bytes of the weights and then over the low ones.
	split bool
}

func byteTileKernels() []Kernel {
	var kernels []Kernel
	for _, family := range []struct {
		name            string
		matrices, split bool
	}{{"SplitQuads", false, true}, {"Matrices", true, false}, {"SplitMatrices", true, true}} {
		for rows := 1; rows <= 6; rows++ {
			for vectors := 1; vectors <= widestTile; vectors++ {
				s := byteTile{tile{shape{rows, vectors}, true}, family.matrices, family.split}
				if rows > 1 && (s.pairs() > 3 || vectors > 4 || vectors == 3) {
					continue
				}
				k := s.kernel()
				k.Name, k.Slot = k.Name+family.name, fmt.Sprintf("by%s.%s", family.name, k.Slot)
				k.Describe, k.Float32Only = s.describe, true
				kernels = append(kernels, k)
			}
		}
	}
	return kernels
}

// pairs returns the number of pairs of rows of bytes.
func (s byteTile) pairs() int {
	if s.split {
		return s.rows
	}
	return (s.rows + 1) / 2
}

// stepWords returns the words of a row, and so the lines of a panel, that hold eight inputs.
func (s byteTile) stepWords() int {
	if s.split {
		return 4
	}
	return 2
}

func (s byteTile) describe(b *vector.Builder) {
	s.eachTile(b, func(dst vector.Int, first func() operands, ahead prefetcher) {
		sums := zeroTile(b, 2*s.pairs(), s.vectors)
		if s.split {
			const highLines = 2
			s.pass(b, sums, first(), ahead, highLines)
			for _, row := range sums {
				shiftByOneByte(b, row)
			}
		}
		at := first()
		s.pass(b, sums, at, ahead, 0)
		sums = s.byRows(b, sums)
		// Earlier sums come in last, so that they are not shifted.
		b.IfSet(b.Arg("flags"), resumeBit, func() {
			add := func(sum vector.Reg, load func(vector.Reg)) { b.Do(vector.AddBits, sum, sum, b.Reg(b.Eval(load))) }
			s.transfer(b, sums, dst,
				func(sum vector.Reg, a vector.Addr) { add(sum, func(r vector.Reg) { b.Load(r, a) }) },
				func(sum vector.Reg, a vector.Addr, t vector.Tail) {
					add(sum, func(r vector.Reg) { b.LoadTail(r, a, t) })
				})
		})
		s.finish(b, sums, dst, at)
	})
}

// pass multiplies the rows by two lines of each step, from the given one on.
func (s byteTile) pass(b *vector.Builder, sums [][]vector.Reg, at operands, ahead prefetcher, line int) {
	depth, words := b.Arg("depth"), s.stepWords()
	steps := func(n int) func() {
		prefetch := ahead.forLoop(b, vector.Quads, at, 2*n)
		return func() {
			for k := 0; k < n*words; k += words {
				factors := s.factors(b, at, k)
				for half := range 2 {
					s.multiplyLine(b, sums, factors, at, k+line+half, half)
				}
			}
			prefetch()
			at.advance(b, vector.Quads, n*words)
		}
	}
	if s.matrices && s.pairs() == 3 && s.vectors == 4 { // a step is too short to hide the moves of its pointers
		b.InSteps(depth, 2*words, steps(2))
	}
	b.InSteps(depth, words, steps(1))
}

// factors loads eight bytes of two rows into each register.
func (s byteTile) factors(b *vector.Builder, at operands, k int) []vector.Reg {
	factors := make([]vector.Reg, s.pairs())
	for pair := range factors {
		factors[pair] = b.NewReg()
		if s.split {
			b.Load(factors[pair], at.input(b, pair, k))
			continue
		}
		var halves []vector.Addr
		for row := 2 * pair; row < min(2*pair+2, s.rows); row++ {
			halves = append(halves, at.input(b, row, k))
		}
		b.Machine.(vector.Bytes).LoadHalves(factors[pair], halves...)
	}
	return factors
}

// multiplyLine takes a line that holds one half of a step: half of the outputs for matrices, and else half of the inputs.
func (s byteTile) multiplyLine(b *vector.Builder, sums [][]vector.Reg, factors []vector.Reg, at operands, line, half int) {
	bytes := b.Machine.(vector.Bytes)
	for v := range s.vectors {
		weights := b.Reg(b.Read(at.weights(b, vector.Quads, v, line)))
		for pair, f := range factors {
			if s.matrices {
				bytes.AddMatrixProduct(sums[2*pair+half][v], f, weights)
			} else {
				bytes.AddQuads(sums[2*pair][v], weights, f, half)
				bytes.AddQuads(sums[2*pair+1][v], weights, f, 2+half)
			}
		}
	}
}

// byRows turns what the passes leave into one register for each row and vector of outputs.
func (s byteTile) byRows(b *vector.Builder, sums [][]vector.Reg) (rows [][]vector.Reg) {
	for pair := range s.pairs() {
		first, second := sums[2*pair], sums[2*pair+1]
		if s.matrices { // each has two outputs of both rows
			for v := range s.vectors {
				low, high := b.NewReg(), b.NewReg()
				b.Exchange(low, high, first[v], second[v], 2)
				first[v], second[v] = low, high
			}
		}
		if !s.split {
			rows = append(rows, first, second)
			continue
		}
		shiftByOneByte(b, second)
		for v, sum := range first {
			b.Do(vector.AddBits, sum, sum, second[v])
		}
		rows = append(rows, first)
	}
	return rows[:s.rows]
}

func shiftByOneByte(b *vector.Builder, sums []vector.Reg) {
	for _, sum := range sums {
		b.ShiftBits(sum, sum, 8)
	}
}

// splitIntoBytes rewrites a rounded row of int16 for the split tiles, with a trailer of two terms.
func (q rowQuantizer) splitIntoBytes() {
	const zeroPoint, lowSignBits = 1<<32 - 128, 0x00800080
	b, bytes := q.b, q.b.Machine.(vector.Bytes)
	sum, flip, p := b.Variable(b.Bits(0)), vector.Of(b.Variable(b.Bits(lowSignBits))), b.Copy(q.dst)
	b.InSteps(b.Arg("trailer"), b.Lanes, func() {
		v := b.Read(vector.At(p, 0))
		bytes.AddPairs(sum, b.Reg(v))
		b.Store(vector.At(p, 0), b.Reg(b.Eval(func(dst vector.Reg) { bytes.EvenThenOdd(dst, b.Reg(b.Op(vector.Xor, v, flip))) })))
		b.Advance(p, b.Bytes)
	})
	q.writeTrailer(b.Bits(zeroPoint), q.total(sum), b.Element(vector.At(q.trailer(), b.Size)))
}
