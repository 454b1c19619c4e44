package kernels

import (
	"fmt"

	"github.com/fastforward/fastforward/asm/vector"
)

// laneNumbers returns 0, 1, 2, …
func laneNumbers(b *vector.Builder) vec {
	var numbers []byte
	for i := range rowSumBytes / b.Size {
		numbers = vector.AppendLane(numbers, b.BitsOf(float64(i)), b.Size)
	}
	return b.Read(vector.At(b.Table(fmt.Sprint("laneNumbers", 8*b.Size), numbers), 0))
}

// floatOf returns x as a float, in every lane.
func floatOf(b *vector.Builder, x vector.Int) vec {
	return b.Eval(func(dst vector.Reg) { b.FromInt(dst, x) })
}

// laneOrder turns lane numbers, which are floats, into an order for permuted.
// Adding a large number leaves them in the low bits.
func laneOrder(b *vector.Builder, lanes vec) vector.Order {
	return b.NewOrder(b.Reg(b.Add(lanes, b.Const(b.ByType(0x1p23, 0x1p52)))), 1)
}

func permuted(b *vector.Builder, v vec, o vector.Order) vec {
	return b.Eval(func(dst vector.Reg) { b.Permute(dst, []vector.Reg{b.Reg(v)}, o) })
}

func swapped(b *vector.Builder, v vector.Vec, distance int) vector.Vec {
	return b.Eval(func(dst vector.Reg) { b.Swap(dst, b.Reg(v), distance) })
}
