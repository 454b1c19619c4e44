package kernel

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// Other tests bound these functions. This one holds every SIMD path to the same bits.
func TestApproximationsHaveOneResult(t *testing.T) {
	for _, p := range testkit.Paths(t) {
		got, want := [2]uint64{approximationsDigest[float32](p), approximationsDigest[float64](p)}, [2]uint64{0xce4a8935b5c83f64, 0xa9cbbef26fd07122}
		if p != dot.Generic && got != want {
			t.Errorf("%v has the digests %#x, want %#x", p, got, want)
		}
	}
}

func approximationsDigest[T dot.Float](p dot.Path) uint64 {
	set, x := For[T](p), testkit.Extremes[T]()
	for i, v := range testkit.Values[float64](1, 600) {
		x = append(x, T(13*v), T(math.Ldexp(v, i%120-20)))
	}
	bases, exponents := powerSamples[T](500)
	results := combined(set, Pow, bases, exponents)
	for _, f := range []Function{Sin, Cos, RoughTanh, RoughSigmoid, RoughGELU, RoughGELUTanh, RoughSiLU} {
		results = append(results, applied(set, f, x)...)
	}
	digest := fnv.New64a()
	for _, y := range results {
		digest.Write(binary.LittleEndian.AppendUint64(nil, testkit.Bits(y)))
	}
	return digest.Sum64()
}
