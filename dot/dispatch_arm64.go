//go:build !purego

package dot

func detect() features { return features{assembly: "arm64"} }

func pathFor[T Float]([]T) Path { return best }

// productKernel takes one block.
func productKernel[T Float](_ Path, a, b []T) T {
	return func() T { // to be inlined: see short.go
		switch {
		case isShort(a) && isFloat32[T]():
			return T(shortNEONFloat32(first32(a), first32(b), len(a)))
		case isShort(a):
			return T(shortNEONFloat64(first64(a), first64(b), len(a)))
		case isFloat32[T]():
			return T(longNEONFloat32(first32(a), first32(b), len(a)))
		}
		return T(longNEONFloat64(first64(a), first64(b), len(a)))
	}()
}

// rows is never inlined: its stack check is where the runtime preempts a loop of its calls.
//
//go:noinline
func rows[T Float](_ Path, out, w, x []T) {
	if isFloat32[T]() {
		rowsNEONFloat32(first32(out), first32(w), first32(x), len(x), len(out))
	} else {
		rowsNEONFloat64(first64(out), first64(w), first64(x), len(x), len(out))
	}
}
