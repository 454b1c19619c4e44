package train

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	block "github.com/fastforward/fastforward/train/internal/kernel"
)

// A value is an input or an output of the backward pass, for all the rows of a batch.
type value[T dot.Float] struct {
	name   string
	width  int
	extent *extent
	kind   graph.Type // tells which of the slices holds it

	floats []T
	ints   []int64
	texts  []string

	// These two are for the values that gradients are summed from.
	squares float64 // the sum of the squares of floats
	views   []*view[T]
}

// start returns the index of the first element of a row.
func (v *value[T]) start(row int) int { return v.extent.start(row) * v.width }

// resize makes room for some rows.
func (v *value[T]) resize(kind graph.Type, rows int) {
	v.kind, v.floats = kind, v.floats[:0]
	switch size := v.start(rows); kind {
	case graph.Int:
		v.ints = slices.Grow(v.ints[:0], size)[:size]
	case graph.Text:
		v.texts = slices.Grow(v.texts[:0], size)[:size]
	default:
		v.floats = resized(v.floats, size)
	}
}

// resized returns n aligned elements, which are those of s if it has room.
func resized[T dot.Float](s []T, n int) []T {
	if cap(s) < n {
		return kernel.Aligned[T](n)
	}
	return s[:n]
}

// data returns the rows from ≤ r < to.
func (v *value[T]) data(from, to int) forward.Data {
	switch v.kind {
	case graph.Int:
		return forward.Ints(v.name, v.ints[v.start(from):v.start(to)])
	case graph.Text:
		return forward.Strings(v.name, v.texts[v.start(from):v.start(to)])
	}
	return forward.Floats(v.name, v.floats[v.start(from):v.start(to)])
}

// prepare copies some rows to the views, and returns the sum of their squares.
func (v *value[T]) prepare(path dot.Path, from, to int) float64 {
	if v.kind != graph.Float {
		return 0
	}
	for _, w := range v.views {
		if w.stride != w.width {
			for r := v.start(from) / w.width; r < v.start(to)/w.width; r++ {
				copy(w.padded[r*w.stride:][:w.width], v.floats[r*w.width:])
			}
		}
	}
	rows := v.floats[v.start(from):v.start(to)]
	return float64(dot.ProductOn(path, rows, rows))
}

// A view is a value in runs of some width, each padded to whole cache lines for the kernels.
type view[T dot.Float] struct {
	of            *value[T]
	width, stride int
	padded        []T // if they differ
}

func (v *value[T]) view(width int) *view[T] {
	if i := slices.IndexFunc(v.views, func(w *view[T]) bool { return w.width == width }); i >= 0 {
		return v.views[i]
	}
	v.views = append(v.views, &view[T]{of: v, width: width, stride: kernel.Padded[T](width)})
	return v.views[len(v.views)-1]
}

func (w *view[T]) resize() {
	if w.stride != w.width {
		w.padded = resized(w.padded, w.runs()*w.stride)
	}
}

func (w *view[T]) runs() int { return len(w.of.floats) / w.width }

// from returns the runs from a column on.
func (w *view[T]) from(column int) block.Rows[T] {
	if w.stride != w.width {
		return block.Rows[T]{Values: w.padded[column:], Stride: w.stride}
	}
	return block.Rows[T]{Values: w.of.floats[column:], Stride: w.width}
}
