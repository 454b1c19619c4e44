//go:build !purego

package dot

import (
	"unsafe"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// detect asks two libraries, because only x/sys/cpu honours GODEBUG=cpu.avx2=off.
func detect() features {
	has := cpuid.CPU.Has
	return features{assembly: "amd64", present: map[string]bool{
		"AVX":      has(cpuid.AVX) && cpu.X86.HasAVX,
		"AVX2":     has(cpuid.AVX2) && cpu.X86.HasAVX2,
		"FMA3":     has(cpuid.FMA3) && cpu.X86.HasFMA,
		"POPCNT":   has(cpuid.POPCNT) && cpu.X86.HasPOPCNT,
		"BMI2":     has(cpuid.BMI2) && cpu.X86.HasBMI2,
		"AVX512F":  has(cpuid.AVX512F) && cpu.X86.HasAVX512F && cpu.X86.HasAVX512,
		"AVX512DQ": has(cpuid.AVX512DQ) && cpu.X86.HasAVX512DQ,
		"AVX512VL": has(cpuid.AVX512VL) && cpu.X86.HasAVX512VL,
	}}
}

// narrowLoads is the range of [narrowLoadRange] for this CPU.
var narrowLoads = narrowLoadRange(cpuid.CPU)

// A byteRange is the sizes n with from < n ≤ from+length. In this form one comparison tests a size.
type byteRange struct{ from, length uint }

// narrowLoadRange returns the sizes of an operand at which 256-bit loads stream
// faster than 512-bit ones. On Zen 5 they do while both operands overflow the L1
// cache and fill at most a quarter of L2. On Ice Lake they are a third slower there.
func narrowLoadRange(c cpuid.CPUInfo) byteRange {
	const zen5 = 26
	from, to := c.Cache.L1D/2, c.Cache.L2/8
	if c.VendorID != cpuid.AMD || c.Family != zen5 || from <= 0 || to <= from {
		return byteRange{}
	}
	return byteRange{uint(from), uint(to - from)}
}

// pathFor returns the fastest path for a product with a. All give the same bits.
func pathFor[T Float](a []T) Path {
	if uint(len(a))*uint(unsafe.Sizeof(a[0]))-narrowLoads.from-1 < narrowLoads.length && best == AVX512 {
		return AVX2
	}
	return best
}

// productKernel takes one block on a SIMD path. The kernels are called directly,
// which is faster than through a table and keeps the slices from escaping.
func productKernel[T Float](p Path, a, b []T) T {
	return func() T { // to be inlined: see short.go
		if isShort(a) {
			switch {
			case p == AVX512 && isFloat32[T]():
				return T(shortAVX512Float32(first32(a), first32(b), len(a)))
			case p == AVX512:
				return T(shortAVX512Float64(first64(a), first64(b), len(a)))
			case isFloat32[T]():
				return T(shortAVX2Float32(first32(a), first32(b), len(a)))
			}
			return T(shortAVX2Float64(first64(a), first64(b), len(a)))
		}
		switch {
		case p == AVX512 && isFloat32[T]():
			return T(longAVX512Float32(first32(a), first32(b), len(a)))
		case p == AVX512:
			return T(longAVX512Float64(first64(a), first64(b), len(a)))
		case isFloat32[T]():
			return T(longAVX2Float32(first32(a), first32(b), len(a)))
		}
		return T(longAVX2Float64(first64(a), first64(b), len(a)))
	}()
}

// rows is never inlined: its stack check is where the runtime preempts a loop of its calls.
//
//go:noinline
func rows[T Float](p Path, out, w, x []T) {
	switch {
	case p == AVX512 && isFloat32[T]():
		rowsAVX512Float32(first32(out), first32(w), first32(x), len(x), len(out))
	case p == AVX512:
		rowsAVX512Float64(first64(out), first64(w), first64(x), len(x), len(out))
	case isFloat32[T]():
		rowsAVX2Float32(first32(out), first32(w), first32(x), len(x), len(out))
	default:
		rowsAVX2Float64(first64(out), first64(w), first64(x), len(x), len(out))
	}
}
