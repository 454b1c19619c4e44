package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// benchmarkRows is a usual batch.
const benchmarkRows = 256

// measure times run in float32 on the best path, or that of -best-path. Its
// operands have n elements, and the time is reported for each of the units.
func measure(b *testing.B, name string, n, units int, run func(s *Set[float32], dst, src []float32)) {
	s, dst, src := For[float32](testkit.Paths(b)[0]), Aligned[float32](n), Aligned[float32](n)
	copy(src, testkit.Values[float32](1, n))
	copy(dst, src)
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			run(s, dst, src)
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(units), "ns/unit")
	})
}

// The unit is an element.
func BenchmarkApply(b *testing.B) {
	const n = 2048
	for _, c := range accuracyCases {
		measure(b, c.name, n, n, func(s *Set[float32], dst, src []float32) { s.Apply(c.f, dst, src, float32(c.a), float32(c.b)) })
		if rough := c.f.Rough(); rough != c.f {
			measure(b, "rough_"+c.name, n, n, func(s *Set[float32], dst, src []float32) { s.Apply(rough, dst, src, 0, 0) })
		}
	}
	measure(b, "add", n, n, func(s *Set[float32], dst, src []float32) { s.Combine(Add, dst, src, src, src, n) })
	measure(b, "pow", n, n, func(s *Set[float32], dst, src []float32) { s.Combine(Pow, dst, src, src, src, n) })
}

// The unit is a row.
func BenchmarkShortRows(b *testing.B) {
	const rows = benchmarkRows
	for _, width := range []int{1, 2, 3, 6, 10, 16, 27, 64} {
		terms := make([]float32, 3*width)
		for _, c := range []struct {
			name string
			run  func(s *Set[float32], dst, src []float32)
		}{
			{"combine", func(s *Set[float32], dst, src []float32) { s.Combine(Add, dst, src, terms[:width], src, width) }},
			{"affine in place", func(s *Set[float32], dst, _ []float32) { s.Affine(dst, dst, terms, false) }},
			{"sum", func(s *Set[float32], dst, src []float32) { s.Reduce(Sum, dst[:rows], src, width, 1) }},
			{"softmax", func(s *Set[float32], dst, src []float32) { s.Normalize(Softmax, dst, src, width, rows, 0) }},
			{"softmax in place", func(s *Set[float32], dst, _ []float32) { s.Normalize(Softmax, dst, dst, width, rows, 0) }},
			{"standardize in place", func(s *Set[float32], dst, _ []float32) { s.Normalize(Standardize, dst, dst, width, rows, 1) }},
			{"argmax", func(s *Set[float32], dst, src []float32) { s.TopK(dst[:2*rows:2*rows], src, width, 1) }},
		} {
			if width > 1 || c.name != "argmax" {
				measure(b, fmt.Sprint(c.name, "/", width), rows*width, rows, c.run)
			}
		}
	}
}

// The unit is a product.
func BenchmarkMatMul(b *testing.B) {
	const count = 16
	var w Workspace[float32]
	for _, p := range []matMulShape{{27, 16, 27, true}, {1, 50, 32, false}, {50, 32, 1, false}, {1, 16, 1, false}, {8, 8, 8, false}, {64, 64, 64, false}} {
		measure(b, fmt.Sprint(p), count*max(p.m*p.k, p.k*p.n, p.m*p.n), count, func(s *Set[float32], dst, src []float32) {
			s.MatMul(dst[:count*p.m*p.n], src, src, p.m, p.k, p.n, p.transposed, &w)
		})
	}
}

// The unit is a row.
func BenchmarkCopy(b *testing.B) {
	const width = 729
	var permutation, triangle []Span
	for to, from := range rand.New(rand.NewPCG(1, 1)).Perm(64) {
		permutation = append(permutation, Span{From: from, To: to, Length: 1, Repeat: 1})
	}
	for i := 1; i < 27; i++ {
		triangle = append(triangle, Span{From: 27 * i, To: i * (i - 1) / 2, Length: i, Repeat: 1})
	}
	for name, spans := range map[string][]Span{
		"64 permuted": permutation, "triangle of 27": triangle,
		"slice of 13": {{Length: 13, Repeat: 1}}, "26 repeated 16 times": {{Length: 26, Repeat: 16}},
	} {
		c := For[float32](dot.Paths()[0]).NewCopy(spans, width, width)
		for _, rows := range []int{1, 64} {
			measure(b, fmt.Sprint(name, "/", rows), rows*width, rows, func(_ *Set[float32], dst, src []float32) { c.Run(dst, src, rows) })
		}
	}
}

// The unit is a call.
func BenchmarkPoolAndRank(b *testing.B) {
	for _, shape := range [][2]int{{26, 16}, {600, 32}} {
		group, stride := shape[0], shape[1]
		measure(b, fmt.Sprint("pool ", shape), group*stride, 1, func(s *Set[float32], dst, src []float32) {
			s.ReduceAcross(Sum, dst[:stride], src, group, stride, 1)
		})
	}
	measure(b, "best 10 of 100000", 100000, 1, func(s *Set[float32], dst, src []float32) { s.TopK(dst[:20], src, len(src), 10) })
}
