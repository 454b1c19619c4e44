package kernel

import (
	"slices"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"

	"github.com/fastforward/fastforward/dot"
)

// A product is how an integer tile multiplies a line by 32 bits of a row.
// Package vector in asm describes the first four, under the same numbers.
type product uint8

const (
	pairs         product = iota + 1 // of int16
	bytePairs                        // of int8 weights, widened to meet int16 inputs
	fusedPairs                       // of int16, in one instruction
	quads                            // of int8
	splitQuads                       // of the bytes of int16; see [splitIntoBytes]
	matrices                         // of int8: eight inputs of two rows and two outputs, so a step takes two lines
	splitMatrices                    // of the bytes of int16
)

func (p product) isSplit() bool { return p == splitQuads || p == splitMatrices }

// An integerVariant is the instructions that integer layers use within a path.
type integerVariant struct {
	name        string
	path        dot.Path // whose tiles it runs
	int16, int8 product
	present     bool // besides what the path needs
}

// integerVariants are in order of preference. On x86 they ask two libraries, because
// only x/sys/cpu honours GODEBUG=cpu.avx512vnni=off. On ARM only that one knows Windows.
var integerVariants = []integerVariant{
	{"avx512-vnni", dot.AVX512, fusedPairs, quads, cpuid.CPU.Has(cpuid.AVX512VNNI) && cpu.X86.HasAVX512VNNI},
	{"avx512-bw", dot.AVX512, pairs, bytePairs, cpuid.CPU.Has(cpuid.AVX512BW) && cpu.X86.HasAVX512BW},
	{"avx2-vnni", dot.AVX2, fusedPairs, quads, cpuid.CPU.Has(cpuid.AVXVNNI) && cpu.X86.HasAVXVNNI},
	{"avx2", dot.AVX2, pairs, bytePairs, true},
	{"neon-i8mm", dot.NEON, splitMatrices, matrices, cpu.ARM64.HasASIMDDP && hasI8MM()},
	{"neon-sdot", dot.NEON, splitQuads, quads, cpu.ARM64.HasASIMDDP},
	{"neon", dot.NEON, pairs, bytePairs, true},
	{"generic", dot.Generic, 0, 0, true},
}

func (v integerVariant) suits(p dot.Path) bool {
	return v.present && (v.path == p || v.path == dot.AVX2 && p == dot.AVX512)
}

func bestIntegerVariant(p dot.Path) integerVariant {
	return integerVariants[slices.IndexFunc(integerVariants, func(v integerVariant) bool { return v.suits(p) })]
}

// IntegerKernels names the instructions that integer layers use on a usable
// path, such as "avx512-vnni" or "neon-sdot".
func IntegerKernels(p dot.Path) string { return bestIntegerVariant(p).name }
