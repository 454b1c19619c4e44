package bench

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Each benchmark here races two competitors and reports the ratio of their
// medians. ns/op is the median of the second.

const duelBudget = 200 * time.Millisecond

// duel reports the time of reference divided by that of subject.
func duel(b *testing.B, unit string, reference, subject Competitor) {
	b.Helper()
	references, subjects := raceTwo(b, reference, subject)
	b.ReportMetric(subjects, "ns/op")
	b.ReportMetric(references/subjects, unit)
}

// raceTwo returns the median time of each competitor.
func raceTwo(b *testing.B, first, second Competitor) (float64, float64) {
	b.Helper()
	var firsts, seconds []float64
	for b.Loop() {
		timings, err := Race([]Competitor{first, second}, duelBudget)
		if err != nil {
			b.Fatal(err)
		}
		firsts, seconds = append(firsts, timings[0].Samples...), append(seconds, timings[1].Samples...)
	}
	return median(firsts), median(seconds)
}

func workload(tb testing.TB, name string) Workload {
	tb.Helper()
	all := Workloads()
	i := slices.IndexFunc(all, func(w Workload) bool { return w.Name == name })
	if i < 0 {
		tb.Fatalf("no workload is called %q", name)
	}
	return all[i]
}

func workloadFeed[T dot.Float](w Workload, rows int) Feed[T] {
	return NewFeed[T](rows, w.Widths[0], w.Zeros)
}

func workloadNetwork[T dot.Float](tb testing.TB, w Workload, opts ...forward.Option) *forward.Network[T] {
	tb.Helper()
	net, err := forward.New(Layers[T](w), opts...)
	if err != nil {
		tb.Fatal(err)
	}
	return net
}

func workloadEntry[T dot.Float](tb testing.TB, w Workload, rows int, opts ...forward.Option) Entry[T] {
	tb.Helper()
	return NetworkEntry(w.Name, workloadNetwork[T](tb, w, opts...), workloadFeed[T](w, rows))
}

// eachCase runs f as a sub-benchmark for each workload and batch size.
func eachCase(b *testing.B, workloads []Workload, sizes []int, f func(b *testing.B, w Workload, rows int)) {
	for _, w := range workloads {
		for _, rows := range sizes {
			b.Run(fmt.Sprintf("%s/%d", w.Name, rows), func(b *testing.B) { f(b, w, rows) })
		}
	}
}

// nestedLoop is the forward pass that anyone would write first. It knows the
// activations of the ranker and image workloads.
func nestedLoop(w Workload, rows int) Entry[float32] {
	layers, feed := Layers[float32](w), workloadFeed[float32](w, rows)
	inputs, outputs := w.Widths[0], w.Widths[len(layers)]
	values := make([][]float32, len(layers))
	for i, l := range layers {
		values[i] = Aligned[float32](l.Out)
	}
	out := Aligned[float32](rows * outputs)
	loop := func(n int) error {
		for range n {
			in := feed.Next()
			for r := range rows {
				x := in[r*inputs : (r+1)*inputs]
				for i, l := range layers {
					plainLayer(values[i], x, l)
					x = values[i]
				}
				copy(out[r*outputs:], x)
			}
		}
		return nil
	}
	return Entry[float32]{Competitor{Name: "nested loop", Loop: loop}, out}
}

func plainLayer(y, x []float32, l forward.Layer[float32]) {
	for o := range y {
		y[o] = plainProduct(l.Weights[o*l.In:], x) + l.Bias[o]
	}
	switch l.Activation {
	case forward.ReLU:
		for o, v := range y {
			y[o] = max(v, 0)
		}
	case forward.Sigmoid:
		for o, v := range y {
			y[o] = float32(1 / (1 + math.Exp(float64(-v))))
		}
	case forward.Softmax:
		largest, sum := slices.Max(y), float32(0)
		for o, v := range y {
			y[o] = float32(math.Exp(float64(v - largest)))
			sum += y[o]
		}
		for o := range y {
			y[o] /= sum
		}
	}
}

func plainProduct(weights, x []float32) (sum float32) {
	weights = weights[:len(x)]
	for i, v := range x {
		sum += weights[i] * v
	}
	return sum
}

func TestNestedLoopComputesTheSameNetwork(t *testing.T) {
	for _, name := range []string{"ranker", "image"} {
		w := workload(t, name)
		differences, err := Compare([]Entry[float32]{workloadEntry[float32](t, w, 3), nestedLoop(w, 3)}, 2)
		if err != nil || differences[1] > 1e-5 {
			t.Errorf("%s: differences %v, error %v", name, differences, err)
		}
	}
}

func BenchmarkAgainstNestedLoop(b *testing.B) {
	workloads := []Workload{workload(b, "ranker"), workload(b, "image")}
	for _, p := range dot.Paths() {
		b.Run(p.String(), func(b *testing.B) {
			eachCase(b, workloads, []int{1, 256}, func(b *testing.B, w Workload, rows int) {
				duel(b, "x-faster", nestedLoop(w, rows).Competitor, workloadEntry[float32](b, w, rows, forward.WithPath(p)).Competitor)
			})
		})
	}
}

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

func needTwoCores(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("needs two cores")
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
