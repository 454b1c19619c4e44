package bench

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Each benchmark here races two competitors and reports the ratio of their
// medians. ns/op is the median of the second.

func BenchmarkFloat32AgainstFloat64(b *testing.B) {
	eachCase(b, Workloads(), []int{1, 16, 256}, func(b *testing.B, w Workload, rows int) {
		duel(b, "x-faster", workloadEntry[float64](b, w, rows).Competitor, workloadEntry[float32](b, w, rows).Competitor)
	})
}

func BenchmarkAVX512AgainstAVX2(b *testing.B) {
	if err := errors.Join(dot.AVX2.Check(), dot.AVX512.Check()); err != nil {
		b.Skip(err)
	}
	for _, n := range productLengths {
		b.Run(fmt.Sprint("product/", n), func(b *testing.B) {
			x, y := Vectors[float32](n)
			duel(b, "x-faster", ProductEntry("avx2", dot.AVX2, x, y).Competitor, ProductEntry("avx512", dot.AVX512, x, y).Competitor)
		})
	}
	eachCase(b, Workloads(), []int{1, 16, 256}, func(b *testing.B, w Workload, rows int) {
		duel(b, "x-faster",
			workloadEntry[float32](b, w, rows, forward.WithPath(dot.AVX2)).Competitor,
			workloadEntry[float32](b, w, rows, forward.WithPath(dot.AVX512)).Competitor)
	})
}

func BenchmarkRowsAgainstProductLoop(b *testing.B) {
	for _, shape := range [][2]int{{4, 8}, {64, 17}, {64, 64}, {10, 128}, {3, 4096}, {256, 784}, {3072, 768}, {10_000, 384}} {
		rows, width := shape[0], shape[1]
		b.Run(fmt.Sprintf("%dx%d", rows, width), func(b *testing.B) {
			w, _ := Vectors[float32](rows * width)
			_, x := Vectors[float32](width)
			out := Aligned[float32](rows)
			products := func(n int) error {
				for range n {
					for i := range out {
						out[i] = dot.Product(w[i*width:(i+1)*width], x)
					}
				}
				return nil
			}
			together := func(n int) error {
				for range n {
					dot.Rows(out, w, x)
				}
				return nil
			}
			duel(b, "x-faster", Competitor{Loop: products}, Competitor{Loop: together})
		})
	}
}

// The small workloads and batches are too little to split: there, a second
// thread should cost nothing.
func BenchmarkTwoThreadsAgainstOne(b *testing.B) {
	needTwoCores(b)
	race := func(b *testing.B, w Workload, rows int) {
		duel(b, "x-faster", workloadEntry[float32](b, w, rows).Competitor, workloadEntry[float32](b, w, rows, forward.WithThreads(2)).Competitor)
	}
	eachCase(b, Workloads(), []int{1, 16, 256}, race)
	eachCase(b, []Workload{workload(b, "image")}, []int{4096}, race)
}

func BenchmarkTwoGoroutinesAgainstOne(b *testing.B) {
	needTwoCores(b)
	eachCase(b, Workloads(), []int{1, 256}, func(b *testing.B, w Workload, rows int) {
		net, feed := workloadNetwork[float32](b, w), workloadFeed[float32](w, rows)
		first, second := NetworkEntry("first", net, feed), NetworkEntry("second", net, feed)
		// One call is a Run by each caller: one after the other, or at once.
		inTurn := func(n int) error { return first.Loop(2 * n) }
		atOnce := func(n int) error {
			var group sync.WaitGroup
			var errs [2]error
			group.Go(func() { errs[0] = first.Loop(n) })
			group.Go(func() { errs[1] = second.Loop(n) })
			group.Wait()
			return errors.Join(errs[:]...)
		}
		duel(b, "x-faster", Competitor{Loop: inTurn}, Competitor{Loop: atOnce})
	})
}
