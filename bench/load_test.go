package bench

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fastforward/fastforward/forward"
)

// The benchmarks here show a network in a process that has other things to do.

func repeated(call func() error) Competitor {
	return Competitor{Loop: func(n int) (err error) {
		for ; n > 0 && err == nil; n-- {
			err = call()
		}
		return err
	}}
}

// Evolution and online learning call SetWeights in a loop.
func BenchmarkSetWeights(b *testing.B) {
	setter := func(b *testing.B, w Workload) (Competitor, []float32) {
		net := workloadNetwork[float32](b, w)
		flat, err := net.Weights()
		if err != nil {
			b.Fatal(err)
		}
		return repeated(func() error { return net.SetWeights(flat) }), flat
	}
	b.Run("image", func(b *testing.B) {
		set, flat := setter(b, workload(b, "image"))
		other := slices.Clone(flat)
		costInUnitsOf(b, "copies", set, repeated(func() error {
			copy(other, flat)
			return nil
		}))
	})
	b.Run("4-16-2", func(b *testing.B) {
		w := Workload{Widths: []int{4, 16, 2}, Hidden: forward.Tanh}
		set, _ := setter(b, w)
		costInUnitsOf(b, "single-rows", set, workloadEntry[float32](b, w, 1).Competitor)
	})
}

// costInUnitsOf reports the time of work as a multiple of that of unit.
func costInUnitsOf(b *testing.B, name string, work, unit Competitor) {
	works, units := raceTwo(b, work, unit)
	b.ReportMetric(works, "ns/op")
	b.ReportMetric(works/units, name)
}

// Helpers get no core here, and the caller must not wait for them. Totals are
// compared, since a median would hide the calls that do wait.
func BenchmarkTwoThreadsBesideBusyGoroutines(b *testing.B) {
	needTwoCores(b)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var stop atomic.Bool
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop.Store(true)
	for range 8 {
		busy.Go(func() {
			for !stop.Load() {
			}
		})
	}
	eachCase(b, []Workload{workload(b, "wide")}, []int{1, 16}, func(b *testing.B, w Workload, rows int) {
		const rounds, calls = 24, 100 // a turn spans a few of the scheduler's time slices, so one total varies widely
		entries := [...]Entry[float32]{workloadEntry[float32](b, w, rows), workloadEntry[float32](b, w, rows, forward.WithThreads(2))}
		var totals [len(entries)]time.Duration
		for b.Loop() {
			for turn := range rounds * len(entries) {
				elapsed, err := entries[turn%len(entries)].turn(0, calls)
				if err != nil {
					b.Fatal(err)
				}
				totals[turn%len(entries)] += elapsed
			}
		}
		b.ReportMetric(float64(totals[1])/float64(b.N*rounds*calls), "ns/op")
		b.ReportMetric(float64(totals[1])/float64(totals[0]), "x-one-thread's-time")
	})
}

// Scratch must grow with the rows that are run, not with the largest block there could be.
func BenchmarkHeapOfManyGoroutines(b *testing.B) {
	const goroutines, rows, calls = 500, 2, 4
	w := workload(b, "wide")
	feed := workloadFeed[float32](w, rows)
	// allocatedBy returns the bytes that some callers of a new network allocate. The heap grows by no more.
	allocatedBy := func(count int) float64 {
		net, callers := workloadNetwork[float32](b, w), make([]Entry[float32], count)
		for i := range callers {
			callers[i] = NetworkEntry("", net, feed)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		var group sync.WaitGroup
		errs := make([]error, len(callers))
		for i, e := range callers {
			group.Go(func() { errs[i] = e.Loop(calls) })
		}
		group.Wait()
		if err := errors.Join(errs...); err != nil {
			b.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	var one, all float64
	for b.Loop() {
		one, all = max(one, allocatedBy(1)), max(all, allocatedBy(goroutines))
	}
	b.ReportMetric(one/1e3, "kB-for-one")
	b.ReportMetric(all/1e6, "MB-for-all")
}

// Evolution builds a network for each candidate, runs it once and drops it.
func BenchmarkDroppedNetworks(b *testing.B) {
	w := Workload{Widths: []int{512, 512}}
	layers, in, out := Layers[float32](w), make([]float32, 512), make([]float32, 512)
	var stats runtime.MemStats
	var peak uint64
	for b.Loop() {
		net, err := forward.New(layers)
		if err != nil {
			b.Fatal(err)
		}
		if err := net.Run(out, in); err != nil {
			b.Fatal(err)
		}
		runtime.ReadMemStats(&stats)
		peak = max(peak, stats.HeapInuse)
	}
	b.ReportMetric(float64(peak)/1e6, "MB-at-the-peak")
}
