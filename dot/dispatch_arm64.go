//go:build !purego

package dot

func detect() features { return features{assembly: "arm64"} }

// product and rows are never inlined: their stack checks are where the runtime
// preempts a loop of kernel calls.
//
//go:noinline
func product[T Float](p Path, a, b []T) T {
	switch n := len(a); {
	case n != len(b) || uint(n-1) >= blockLength || p == Generic:
		return productOfBlocks(p, a, b)
	case isFloat32[T]():
		return T(productNEONFloat32(first32(a), first32(b), n))
	default:
		return T(productNEONFloat64(first64(a), first64(b), n))
	}
}

//go:noinline
func rows[T Float](_ Path, out, w, x []T) {
	if isFloat32[T]() {
		rowsNEONFloat32(first32(out), first32(w), first32(x), len(x), len(out))
	} else {
		rowsNEONFloat64(first64(out), first64(w), first64(x), len(x), len(out))
	}
}
