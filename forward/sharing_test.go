package forward

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/race"
	"github.com/fastforward/fastforward/internal/testkit"
)

func TestManyGoroutinesSeeOldWeightsOrNew(t *testing.T) {
	n := newStack(t, seededLayers[float32]([]int{9, 40, 7, 3}, Tanh, Softmax))
	in := testkit.Values[float32](1, 9*270)
	var flats, wants [2][]float32
	for i := range flats {
		flats[i] = testkit.Values[float32](i, NumWeights(9, 40, 7, 3))
		if err := n.SetWeights(flats[i]); err != nil {
			t.Fatal(err)
		}
		wants[i] = outputOf(t, n, in)
	}
	var running sync.WaitGroup
	for g := range 16 {
		running.Go(func() {
			for i := range 20 {
				rows := max(1, i%2*len(in)/9)
				out := make([]float32, rows*3)
				err := n.Run(out, in[:rows*9])
				if err != nil || !slices.Equal(out, wants[0][:len(out)]) && !slices.Equal(out, wants[1][:len(out)]) {
					t.Errorf("a result comes from neither set of weights (%v)", err)
				}
				if err := n.SetWeights(flats[(g+i)%2]); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
}

func TestThreadsChangeNothing(t *testing.T) {
	p := testkit.Paths(t)[0]
	layered, tall, repeats := []int{1100, 1300, 1100, 1300, 3}, []int{100, 130, 10}, 10
	type batch struct {
		widths []int
		rows   int
	}
	cases := []batch{{layered, 1}, {tall, 700}, {layered, 13}, {tall, 1501}}
	if testing.Short() && !race.Enabled { // probably emulated
		cases, repeats = cases[:2], 1
	}
	for _, c := range cases {
		layers, in := seededLayers[float32](c.widths, GELU, Softmax), testkit.Sparse[float32](1, c.rows*c.widths[0])
		want, shared := outputOf(t, newStack(t, layers, WithPath(p)), in), newStack(t, layers, WithPath(p), WithThreads(3))
		for range repeats {
			wantSameBits(t, fmt.Sprint(c), outputOf(t, shared, in), want)
		}
	}
	// A goroutine that has signalled the end of its work may still need a moment to exit.
	for tries := 0; ; tries++ {
		stacks := make([]byte, 1<<20)
		if stacks = stacks[:runtime.Stack(stacks, true)]; !bytes.Contains(stacks, []byte("team.(*Team)")) {
			break
		}
		if time.Sleep(10 * time.Millisecond); tries == 1000 {
			t.Fatalf("a goroutine outlives Run:\n%s", stacks)
		}
	}
}

func TestRunDoesNotAllocate(t *testing.T) {
	check := func(n *Network[float32], rows, calls int) {
		in, out := make([]float32, rows*n.Inputs()), make([]float32, rows*n.Outputs())
		if count := testkit.Allocations(calls, func() {
			if err := n.Run(out, in); err != nil {
				t.Fatal(err)
			}
		}); count > 0 {
			t.Errorf("%d allocations in %d calls for %d rows of %v on %v", count, calls, rows, n.Operations(), n.Path())
		}
	}
	for _, p := range testkit.Paths(t) {
		for _, n := range []*Network[float32]{
			newStack(t, seededLayers[float32]([]int{2, 4, 3}, Tanh, Softmax), WithPath(p)),
			networkOf(t, 100, p, awkwardGraph[float32]),
		} {
			check(n, 1, 100)
			check(n, 7, 10)
		}
	}
	if best := testkit.Paths(t)[0]; best != dot.Generic && !testing.Short() {
		n := newStack(t, seededLayers[float32]([]int{1100, 1300}, ReLU, ReLU), WithThreads(2))
		check(n, 1, 10)
		check(n, 100, 10)
	}
}

// Signals and stack scans must find the frames of the kernels in order, and give back every register.
func TestSameBitsWhileProfiledTracedAndCollected(t *testing.T) {
	rounds := 300
	if testing.Short() {
		rounds = 10
	}
	in := testkit.Sparse[float32](1, 30*100)
	var runs []func() []float32
	var wants [][]float32
	for _, p := range testkit.Paths(t) {
		n := networkOf(t, 100, p, awkwardGraph[float32])
		runs = append(runs, func() []float32 {
			return append(outputOf(t, n, in), append(outputOf(t, n, in[:100]), dot.ProductOn(p, in, in))...)
		})
		wants = append(wants, runs[len(runs)-1]())
	}

	if pprof.StartCPUProfile(io.Discard) == nil { // else -cpuprofile has started it
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	var done atomic.Bool
	var collector sync.WaitGroup
	defer collector.Wait()
	defer done.Store(true)
	collector.Go(func() {
		for !done.Load() {
			runtime.GC()
		}
	})
	for range rounds {
		for i, run := range runs {
			wantSameBits(t, "disturbed", run(), wants[i])
		}
	}
}
