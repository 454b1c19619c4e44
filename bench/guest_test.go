package bench

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// BenchmarkCollectionDelay measures how long one long call holds up the garbage
// collector, which has to stop every goroutine and cannot interrupt assembly.
// The busy Go loop shows what the runtime and the machine add by themselves.
func BenchmarkCollectionDelay(b *testing.B) {
	needTwoCores(b)
	b.Run("go-loop", func(b *testing.B) {
		x, y := Vectors[float32](1 << 20)
		timeCollections(b, func(int) error {
			x[0] = plainProduct(x[1:], y[1:])
			return nil
		})
	})
	b.Run("product/64M", func(b *testing.B) {
		x, y := Vectors[float32](64 << 20)
		timeCollections(b, ProductEntry("product", dot.Paths()[0], x, y).Loop)
	})
	b.Run("product/31-in-a-loop", func(b *testing.B) { // only the kernel itself has a stack check
		x, y := Vectors[float64](31)
		timeCollections(b, func(int) error {
			for range 1 << 22 {
				dot.Product(x, y)
			}
			return nil
		})
	})
	b.Run("concat/2x8M", func(b *testing.B) {
		const width = 8 << 20
		g := forward.NewGraph[float32](width)
		net, err := g.Build(g.Concat(g.Input(), g.Input()))
		if err != nil {
			b.Fatal(err)
		}
		in, out := Aligned[float32](width), Aligned[float32](2*width)
		timeCollections(b, func(int) error { return net.Run(out, in) })
	})
	for _, name := range []string{"tiny", "image", "wide"} {
		b.Run(name+"/100000", func(b *testing.B) {
			timeCollections(b, workloadEntry[float32](b, workload(b, name), 100_000).Loop)
		})
	}
}

// timeCollections forces collections while another goroutine keeps calling
// work. It reports how much longer they take than when nothing runs.
func timeCollections(b *testing.B, work func(n int) error) {
	if err := work(1); err != nil {
		b.Fatal(err)
	}
	debug.FreeOSMemory() // or the scavenger competes for a core
	idle := make([]float64, 100)
	for i := range idle {
		idle[i] = timeCollection()
	}

	var stop atomic.Bool
	done := make(chan error)
	go func() {
		var err error
		for err == nil && !stop.Load() {
			err = work(1)
		}
		done <- err
	}()
	var busy []float64
	for b.Loop() {
		busy = append(busy, timeCollection())
	}
	stop.Store(true)
	if err := <-done; err != nil {
		b.Fatal(err)
	}

	slices.Sort(busy)
	delay := func(ns float64) float64 { return (ns - median(idle)) / float64(time.Millisecond) }
	b.ReportMetric(median(busy), "ns/op")
	b.ReportMetric(delay(median(busy)), "median-delay-ms")
	b.ReportMetric(delay(busy[len(busy)*99/100]), "p99-delay-ms")
	b.ReportMetric(delay(busy[len(busy)-1]), "max-delay-ms")
}

// timeCollection returns the nanoseconds that a whole collection takes.
func timeCollection() float64 {
	time.Sleep(2 * time.Millisecond) // lets the work get under way again
	start := time.Now()
	runtime.GC()
	return float64(time.Since(start))
}
