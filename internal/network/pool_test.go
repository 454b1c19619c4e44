package network

import (
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/fastforward/fastforward/internal/graph"
)

func oneLayer(t *testing.T) *Network[float32] {
	b := graph.NewBuilder[float32]()
	m := b.Parameter(graph.Parameter[float32]{Role: graph.Trained, Rows: 40, Columns: 40, Floats: make([]float32, 1600)})
	return finish(t, b, b.Dense(b.Input("x", graph.Float, 40), graph.Layer{Matrix: m, Bias: graph.None}), 0)
}

func TestADroppedNetworkDiesInOneCollection(t *testing.T) {
	n := oneLayer(t)
	run(t, n, make([]float32, 40)...)
	weights := weak.Make(&n.weights.Load().Slab[0])
	if runtime.GC(); weights.Value() != nil {
		t.Error("the weights are still alive")
	}
}

func TestScratchOutlivesCollections(t *testing.T) {
	n := oneLayer(t)
	first := n.callers.get()
	n.callers.put(first)
	for range 3 {
		runtime.GC()
	}
	if n.callers.get() != first {
		t.Error("the caller is a new one")
	}
}

func TestIdleCallersLetGoOfReplacedWeights(t *testing.T) {
	n := oneLayer(t)
	busy := n.caller()
	run(t, n, make([]float32, 40)...)
	used := n.weights.Load()
	busy.worker.RunFloats(n.program.RowsPlan, used, make([]float32, 40), make([]float32, 40), 1)
	old := weak.Make(&used.Slab[0])
	if err := n.SetWeights(make([]float32, 1600)); err != nil {
		t.Fatal(err)
	}
	n.putBack(busy, used)
	if runtime.GC(); old.Value() != nil {
		t.Error("the old weights are still alive")
	}
	runtime.KeepAlive(n)
}

// More goroutines than slots hold callers while they are not running.
func TestACallerHasOneUserAtATime(t *testing.T) {
	p := newPool[float32]()
	var users sync.WaitGroup
	for user := range 3 * len(p) {
		users.Go(func() {
			for i := range 2000 {
				c := p.get()
				c.order = append(c.order[:0], user)
				if i%7 == 0 {
					runtime.Gosched()
				}
				if c.order[0] != user {
					t.Error("two goroutines have one caller")
				}
				p.put(c)
			}
		})
	}
	users.Wait()
}
