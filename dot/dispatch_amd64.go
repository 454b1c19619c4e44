//go:build !purego

package dot

import (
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

// product and rows are never inlined: their stack checks are where the runtime
// preempts a loop of kernel calls. They call the kernels directly, which is
// faster than through a table and keeps the slices from escaping.
//
//go:noinline
func product[T Float](p Path, a, b []T) T {
	if n := len(a); n == len(b) && uint(n-1) < blockLength {
		switch {
		case p == AVX512 && isFloat32[T]():
			return T(productAVX512Float32(first32(a), first32(b), n))
		case p == AVX512:
			return T(productAVX512Float64(first64(a), first64(b), n))
		case p == AVX2 && isFloat32[T]():
			return T(productAVX2Float32(first32(a), first32(b), n))
		case p == AVX2:
			return T(productAVX2Float64(first64(a), first64(b), n))
		}
	}
	return productOfBlocks(p, a, b)
}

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
