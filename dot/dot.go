// Package dot computes dot products with AVX2, AVX-512 or NEON, whichever is
// the best that the CPU offers, and in plain Go everywhere else.
//
// The SIMD paths add in one order and so return the same bits. Element i is
// multiplied and added, with one rounding, into partial sum i mod 64 (mod 32
// for float64); the upper half of the partial sums is then added to the lower
// half until one is left. Input longer than 32,768 elements is cut into blocks
// of that length, whose products are added from first to last. A result of
// zero is always +0. The [Generic] path rounds each product too, so it agrees
// with the others only to within rounding.
//
// No function allocates, and all are safe for concurrent use.
package dot

import (
	"fmt"

	"github.com/fastforward/fastforward/internal/race"
)

// Float is the set of element types.
type Float interface{ float32 | float64 }

// blockLength bounds the elements that one assembly call reads from each
// operand, because the runtime cannot preempt it. It is part of the order of
// summation: changing it changes results.
const blockLength = 1 << 15

// Product returns the sum of a[i]*b[i]. It panics when the lengths differ.
func Product[T Float](a, b []T) T {
	return func() T { // to be inlined: see short.go
		race.Read(a)
		race.Read(b)
		switch n := len(a); {
		case n != len(b) || uint(n-1) >= directLength:
			return product(pathFor(a), a, b)
		case n > 7:
			return productKernel(best, a, b)
		}
		return productOfFew(a, b)
	}()
}

// ProductOn is [Product] on the given path. It panics when this CPU lacks the path.
func ProductOn[T Float](p Path, a, b []T) T {
	p.mustBeUsable()
	race.Read(a)
	race.Read(b)
	return product(p, a, b)
}

// Rows sets out[i] to the [Product] of row i of w and x. The matrix w is
// row-major and is not copied; out must not overlap w or x. Rows panics unless
// len(w) is len(out)*len(x).
func Rows[T Float](out, w, x []T) {
	RowsOn(best, out, w, x)
}

// RowsOn is [Rows] on the given path. It panics when this CPU lacks the path.
func RowsOn[T Float](p Path, out, w, x []T) {
	p.mustBeUsable()
	n := len(x)
	if uint64(len(w)) != uint64(len(out))*uint64(n) {
		panic(fmt.Sprintf("dot: w has %d elements, not %d rows of %d", len(w), len(out), n))
	}
	race.Read(w)
	race.Read(x)
	race.Write(out)
	if p == Generic || n == 0 || n > blockLength {
		for i := range out {
			out[i] = product(p, w[i*n:][:n], x)
		}
		return
	}
	for len(out) > 0 {
		count := rowsPerCall(n, len(out))
		rows(p, out[:count], w, x)
		out, w = out[count:], w[count*n:]
	}
}

// rowsPerCall returns how many of the remaining rows of n elements one assembly call takes.
func rowsPerCall(n, remaining int) int {
	const (
		foldCost = 64 // folding a row's sums takes about as long as this many elements
		callCost = 2 * blockLength
	)
	if uint64(n+foldCost)*uint64(remaining) <= callCost { // spares small calls the division
		return remaining
	}
	return callCost / (n + foldCost)
}

func product[T Float](p Path, a, b []T) T {
	if n := len(a); n != len(b) || uint(n-1) >= blockLength || p == Generic {
		return productOfBlocks(p, a, b)
	}
	return productKernel(p, a, b)
}

// productOfBlocks serves every call that is not one block for an assembly kernel.
func productOfBlocks[T Float](p Path, a, b []T) T {
	if len(a) != len(b) {
		panic(fmt.Sprintf("dot: lengths %d and %d differ", len(a), len(b)))
	}
	if p == Generic {
		return productGeneric(a, b)
	}
	var sum T
	for len(a) > 0 {
		n := min(len(a), blockLength)
		sum += product(p, a[:n], b[:n])
		a, b = a[n:], b[n:]
	}
	return sum
}
