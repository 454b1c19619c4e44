package kernels

import (
	"math/bits"

	"github.com/fastforward/fastforward/asm/vector"
)

// A combiner is a commutative operation.
type combiner func(x, y vector.Vec) vector.Vec

// foldRegisters adds the upper half of the registers to the lower half
// until one is left. With foldLanes after it, partial results are paired in the
// same way whatever the vector width. Rotating the registers changes nothing, and
// those that are missing from a power of two count as zero.
func foldRegisters(b *vector.Builder, regs []vector.Reg) vector.Vec {
	for half := 1 << bits.Len(uint(len(regs)-1)) / 2; half > 0; half /= 2 {
		for i := range len(regs) - half {
			b.Do(vector.Add, regs[i], regs[i], regs[i+half])
		}
		regs = regs[:half]
	}
	return vector.Of(regs[0])
}

// foldWith is foldRegisters for any operation on a power of two of registers.
func foldWith(regs []vector.Reg, combine combiner) vec {
	var v []vec
	for _, r := range regs {
		v = append(v, vector.Of(r))
	}
	for half := len(v) / 2; half > 0; half /= 2 {
		for i := range half {
			v[i] = combine(v[i], v[i+half])
		}
	}
	return v[0]
}

// foldLanes leaves the combination of the first lanes, a power of two, in each of them.
func foldLanes(b *vector.Builder, v vector.Vec, lanes int, combine combiner) vector.Vec {
	for distance := lanes / 2; distance > 0; distance /= 2 {
		v = combine(v, swapped(b, v, distance))
	}
	return v
}

// foldTogether adds up the lanes of each of a power of two of vectors, in the
// order of foldLanes, and shares the lanes of the result evenly between the sums.
// While it can, a step serves two vectors at once and leaves one.
func foldTogether(b *vector.Builder, regs []vector.Reg) vec {
	lanes := b.Lanes
	for half := len(regs) / 2; half > 0; half /= 2 {
		lanes /= 2
		for i := range half {
			low, high := b.NewReg(), b.NewReg()
			b.Exchange(low, high, regs[i], regs[i+half], lanes)
			regs[i] = b.Reg(b.Add(vector.Of(low), vector.Of(high)))
		}
	}
	return foldLanes(b, vector.Of(regs[0]), lanes, b.Add)
}

// rotate drops the first of the registers' values and appends v, so that a loop can take them in turns.
func rotate(b *vector.Builder, regs []vector.Reg, v vec) {
	next := b.Reg(v)
	for i, r := range regs[1:] {
		b.Move(regs[i], r)
	}
	b.Move(regs[len(regs)-1], next)
}
