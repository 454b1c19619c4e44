package bench

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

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

func needTwoCores(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("needs two cores")
	}
}
