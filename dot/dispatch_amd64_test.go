//go:build !purego

package dot

import (
	"testing"

	"github.com/klauspost/cpuid/v2"
)

func TestNarrowLoadsAreForZen5JustBeyondL1(t *testing.T) {
	defer func(p Path, r byteRange) { best, narrowLoads = p, r }(best, narrowLoads)
	zen5 := cpuid.CPUInfo{VendorID: cpuid.AMD, Family: 26}
	unknownCaches := zen5
	zen5.Cache.L1D, zen5.Cache.L2 = 48<<10, 1<<20
	intel := zen5
	intel.VendorID, intel.Family = cpuid.Intel, 6
	for _, c := range []struct {
		cpu        cpuid.CPUInfo
		length     int
		best, want Path
	}{
		{zen5, 0, AVX512, AVX512}, {zen5, 6144, AVX512, AVX512}, {zen5, 6145, AVX512, AVX2},
		{zen5, 32768, AVX512, AVX2}, {zen5, 32769, AVX512, AVX512}, {zen5, 12_000, Generic, Generic},
		{intel, 12_000, AVX512, AVX512}, {unknownCaches, 12_000, AVX512, AVX512},
	} {
		best, narrowLoads = c.best, narrowLoadRange(c.cpu)
		if got := pathFor(make([]float32, c.length)); got != c.want {
			t.Errorf("%v with L1 of %d, %d elements: got %v, want %v", c.cpu.VendorID, c.cpu.Cache.L1D, c.length, got, c.want)
		}
	}
}
