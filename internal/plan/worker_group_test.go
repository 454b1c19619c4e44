package plan

import (
	"runtime"
	"slices"
	"testing"
	"unsafe"
	"weak"

	"github.com/fastforward/fastforward/internal/graph"
)

// untilHelped repeats a call on a new group until its helper has started in time to take part.
func untilHelped(t *testing.T, call func(*WorkerGroup[float32])) *WorkerGroup[float32] {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	group := NewWorkerGroup(new(Worker[float32]), 2)
	for tries := 0; group.workers[1].layers == nil; tries++ {
		if call(group); tries > 10000 {
			t.Fatalf("no helper in %d calls", tries)
		}
	}
	return group
}

func TestWorkerGroupGivesTheSameBitsAndKeepsNothingAlive(t *testing.T) {
	for name, c := range map[string]struct{ rows, best int }{"a layer": {1, 0}, "rows": {96, 0}, "a search": {1, 3}} {
		b := graph.NewBuilder[float32]()
		out := addLayer(b, b.Input("x", graph.Float, 700), 2048)
		if c.best > 0 {
			out = b.TopK(out, 2048, c.best)
		}
		call, got := callOf(t, b, out, c.rows)
		new(Worker[float32]).Run(call, 0, c.rows)
		want := slices.Clone(got)
		group := untilHelped(t, func(group *WorkerGroup[float32]) {
			clear(got)
			if group.Run(call, c.rows); !slices.Equal(got, want) {
				t.Fatalf("%s: the results differ", name)
			}
		})

		// Only the caller's own worker moves on, as it does in a call that is too small to share.
		weights, input := weak.Make(&call.Weights.Slab[0]), weak.Make((*float32)(call.In[0].First))
		call.Weights, _ = call.Program.Pack()
		call.In[0].First = unsafe.Pointer(new([700]float32))
		group.workers[0].Run(call, 0, 1)
		if runtime.GC(); weights.Value() != nil || input.Value() != nil {
			t.Errorf("%s: the old weights or the old input are still alive", name)
		}
		runtime.KeepAlive(group)
	}
}

// Each of the two halves of the rows ends in a fault.
func TestWorkerGroupReportsTheFirstFaultOnce(t *testing.T) {
	const rows, width = 96, 300
	b := graph.NewBuilder[float32]()
	call, _ := callOf(t, b, b.Convert(addLayer(b, b.Input("x", graph.Float, width), width), graph.Int), rows)
	call.Out[0].Type, call.Out[0].First = graph.Int, unsafe.Pointer(new([rows * width]int64))
	in := unsafe.Slice((*float32)(call.In[0].First), rows*width)
	in[40*width], in[90*width] = 1e30, 1e30
	group := untilHelped(t, func(group *WorkerGroup[float32]) {
		if f := group.Run(call, rows); f.Problem != NotAnInteger || f.Row != 40 {
			t.Fatalf("got %+v", f)
		}
	})
	clear(in)
	if f := group.Run(call, rows); f.Problem != 0 {
		t.Errorf("the next call gives %+v", f)
	}
}

func TestThreadsAreCappedByGOMAXPROCS(t *testing.T) {
	b := graph.NewBuilder[float32]()
	call, _ := callOf(t, b, addLayer(b, b.Input("x", graph.Float, 700), 2048), 1)
	group := NewWorkerGroup(new(Worker[float32]), 64)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, processors := range []int{3, 1} {
		runtime.GOMAXPROCS(processors)
		if group.Run(call, 1); group.threads != processors {
			t.Errorf("%d threads on %d processors", group.threads, processors)
		}
	}
}

func TestSplitsCoverEverythingEvenly(t *testing.T) {
	for all := 1; all < 100; all++ {
		for _, grain := range []int{1, 6} {
			for tasks := 1; tasks < 12; tasks++ {
				s, end := newSplit(all, grain, tasks), 0
				for i := range s.tasks {
					from, to := s.task(i)
					if from != end || from%grain != 0 || to <= from || to-from > all/s.tasks+2*grain {
						t.Fatalf("%+v: task %d is from %d to %d", s, i, from, to)
					}
					end = to
				}
				if end != all {
					t.Fatalf("%+v ends at %d", s, end)
				}
			}
		}
	}
}
