package kernel

import (
	"reflect"
	"runtime"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// A workMeter stands in for kernels, and adds up the work that they are asked
// for from one call of preempt to the next. Its unit is an operation on a vector.
type workMeter struct {
	sincePreempt, most int
	called             map[string]bool
}

// mostWorkUnpreempted takes about 100 µs. It is deliberately not derived from maxCallWork.
const mostWorkUnpreempted = 300_000

func newWorkMeter(t *testing.T) *workMeter {
	m := &workMeter{called: map[string]bool{}}
	watchPreempt = func() { m.sincePreempt = 0 }
	t.Cleanup(func() { watchPreempt = nil })
	return m
}

func (m *workMeter) add(kernel string, work int) {
	m.called[kernel], m.sincePreempt = true, m.sincePreempt+work
	m.most = max(m.most, m.sincePreempt)
}

// expect runs f, which must reach a kind of kernel and never work for long at a stretch.
func (m *workMeter) expect(t *testing.T, kernel string, f func()) {
	t.Helper()
	m.sincePreempt, m.most = 0, 0
	clear(m.called)
	if f(); !m.called[kernel] || m.most > mostWorkUnpreempted {
		t.Errorf("%s: called %v, for up to %d vector operations without preempt", kernel, m.called, m.most)
	}
}

// metered returns s with the meter in place of its dense kernels.
func metered(m *workMeter, s Set[float32], sparse bool) *Set[float32] {
	for height := range s.tiles {
		for vectors, kernel := range s.tiles[height] {
			if kernel != nil {
				s.tiles[height][vectors] = func(_, _, _, _ *float32, depth, count, _, _, _, _, _, _ int, _ tileFlags) {
					m.add("tile", depth*count*height*vectors)
				}
			}
		}
	}
	for vectors := range s.sparseTiles {
		s.sparseTiles[vectors] = func(_, _, _, _, _ *float32, depth, rows, _, _, _, _ int, _ tileFlags) {
			m.add("sparse", depth*rows*vectors)
		}
	}
	s.nonzeros = func(_, _ *float32, depth, rows, _ int) int {
		if m.add("nonzeros", depth*rows/s.lanes); sparse {
			return 0
		}
		return depth * rows
	}
	for outputs := range s.narrow {
		s.narrow[outputs] = func(_, _, _, _ *float32, _, depth, rows, _, _ int, _ float32) {
			m.add("narrow", (depth/s.lanes+8)*rows*outputs)
		}
	}
	s.moveWeights = func(_, _ *float32, rows, columns, _, _ int) float32 {
		m.add("pack", 8*rows*columns/s.lanes)
		return 0
	}
	s.transposeWeights = s.moveWeights
	return &s
}

func TestDenseWorkBetweenPreemptions(t *testing.T) {
	const room = 5 << 20 // never touched
	m, w := newWorkMeter(t), new(Workspace[float32])
	dst, x, weights := make([]float32, room), make([]float32, room), make([]float32, room)
	for _, p := range testkit.Paths(t) {
		if p == dot.Generic {
			continue // plain Go can be stopped anywhere
		}
		set := For[float32](p)
		for _, c := range []struct {
			kernel string
			denseShape
		}{
			{"tile", denseShape{2000, 2500, 1}}, {"tile", denseShape{300000, 16, 1}}, {"tile", denseShape{64, 64, 50000}},
			{"tile", denseShape{8000, 600, 30}}, {"sparse", denseShape{2000, 2500, 1}}, {"sparse", denseShape{1000, 256, 5000}},
			{"tile", denseShape{2, 2 << 20, 1}}, {"narrow", denseShape{100, 6, 50000}}, {"pack", denseShape{2000, 2000, 0}},
		} {
			d := metered(m, *set, c.kernel == "sparse").NewDense(c.in, c.out)
			d = d.With(weights, weights, false)
			if c.kernel == "pack" {
				m.expect(t, c.kernel, func() { d.Pack(weights, x, false) })
				continue
			}
			m.expect(t, c.kernel, func() { d.Run(dst, x, c.rows, 0, c.out, w) })
		}

		const in, out, rows = 500, 16, 2000
		l := newIntegerLayer(2, 1, in, out)
		d := l.on(bestIntegerVariant(p))
		d.words.set = metered(m, *d.words.set, false)
		d.quantize = func(_, _, _ *float32, width, rows, _, _ int) { m.add("quantize", 8*width*rows/set.lanes) }
		m.expect(t, "quantize", func() { d.Run(dst, x, l.bias, false, rows, 0, out, w) })
	}
}

// The runtime stops a goroutine in the stack check of a function, which is gone
// if the function is inlined or calls no other.
func TestPreemptIsAFunctionThatCalls(t *testing.T) {
	var caller [1]uintptr
	watchPreempt = func() { runtime.Callers(2, caller[:]) }
	defer func() { watchPreempt = nil }()
	preempt()
	if f := runtime.FuncForPC(caller[0]); f == nil || f.Entry() != reflect.ValueOf(preempt).Pointer() {
		t.Error("preempt has no stack check")
	}
}
