package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// packShapes reaches every edge of a square and of a block, in every layout.
func packShapes() []denseShape {
	shapes := []denseShape{{in: 300, out: 35}, {in: 257, out: 5}, {in: 513, out: 2}, {in: 64, out: 16}}
	for in := 1; in <= 35; in++ {
		for out := 1; out <= 35; out++ {
			if !testing.Short() || (in+3*out)%17 == 0 {
				shapes = append(shapes, denseShape{in: in, out: out})
			}
		}
	}
	return shapes
}

func TestPack(t *testing.T) { testkit.OnEveryPath(t, testPack[float32], testPack[float64]) }

func testPack[T dot.Float](t *testing.T, p dot.Path) {
	_, smallest, largest := testkit.Limits[T]()
	set, packedArena, plainArena := For[T](p), testkit.NewArena[T](t, 20000), testkit.NewArena[T](t, 20000)
	for n, s := range packShapes() {
		for _, transposed := range []bool{false, true} {
			d, weights := set.NewDense(s.in, s.out), testkit.Values[T](n, s.in*s.out)
			for i, w := range []float64{smallest, -largest, smallest / 2, -smallest / 2} {
				weights[(n+7*i)%len(weights)] = T(w)
			}
			flushed, want := slices.Clone(weights), make([]T, d.Size())
			for j := range flushed {
				if math.Abs(float64(flushed[j])) < smallest {
					flushed[j] *= 0
				}
				if transposed {
					want[d.index(j%s.out, j/s.out)] = flushed[j]
				} else {
					want[d.index(j/s.in, j%s.in)] = flushed[j]
				}
			}
			offset := []int{0, testkit.AtEnd, testkit.AtEnd}[n%3]
			got, plain := packedArena.Place(make([]T, d.Size()), offset), plainArena.Place(weights, offset)
			finite := d.Pack(got, plain, transposed)
			if err := testkit.SameBits(got, want); err != nil || !finite || !packedArena.Intact() {
				t.Fatalf("packing %+v, transposed %t: %v; finite: %t", s, transposed, err, finite)
			}
			clear(plain)
			d.Unpack(plain, got, transposed)
			if err := testkit.SameBits(plain, flushed); err != nil || !plainArena.Intact() {
				t.Fatalf("unpacking %+v, transposed %t: %v", s, transposed, err)
			}
			bad := []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[n%3]
			if plain[n*n%len(plain)] = T(bad); d.Pack(got, plain, transposed) {
				t.Fatalf("%+v, transposed %t: %v passes for finite", s, transposed, bad)
			}
		}
	}
}

func BenchmarkPack(b *testing.B) {
	for _, s := range []denseShape{{in: 4, out: 16}, {in: 16, out: 2}, {in: 128, out: 10}, {in: 256, out: 128}, {in: 784, out: 256}, {in: 768, out: 3072}} {
		d := For[float32](dot.Paths()[0]).NewDense(s.in, s.out)
		weights, panels := testkit.Values[float32](1, s.in*s.out), Aligned[float32](d.Size())
		run := func(name string, f func()) {
			b.Run(fmt.Sprintf("%dx%d/%s", s.in, s.out, name), func(b *testing.B) {
				for b.Loop() {
					f()
				}
			})
		}
		run("copy", func() { copy(panels, weights) })
		run("pack", func() { d.Pack(panels, weights, false) })
		run("transposed", func() { d.Pack(panels, weights, true) })
		run("unpack", func() { d.Unpack(weights, panels, false) })
	}
}
