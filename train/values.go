package train

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
	block "github.com/fastforward/fastforward/train/internal/kernel"
)

// A value is an input or an output of the backward pass, for all the rows of a batch.
type value[T dot.Float] struct {
	floats []T
	ints   []int64
	// squares is the sum of the squares of floats, which bounds the gradients that they give.
	squares float64
	views   []*view[T]
}

// reserve returns memory for an output.
func (v *value[T]) reserve(port *graph.Port, rows int) forward.Data {
	if size := rows * port.Width; port.Type == graph.Int {
		v.ints = slices.Grow(v.ints[:0], size)[:size]
		return forward.Ints(port.Name, v.ints)
	}
	v.floats = resized(v.floats, rows*port.Width)
	return forward.Floats(port.Name, v.floats)
}

func (v *value[T]) borrow(d forward.Data) { v.floats = network.Values[T](d, graph.Float) }

// A view is a value in runs of some width, each padded to whole cache lines for the kernels.
type view[T dot.Float] struct {
	of     *value[T]
	width  int
	padded []T
}

func (v *value[T]) view(width int) *view[T] {
	if i := slices.IndexFunc(v.views, func(w *view[T]) bool { return w.width == width }); i >= 0 {
		return v.views[i]
	}
	v.views = append(v.views, &view[T]{of: v, width: width})
	return v.views[len(v.views)-1]
}

// prepare measures a value that has just been computed, and fills its views.
func (v *value[T]) prepare(path dot.Path) {
	v.squares = float64(dot.ProductOn(path, v.floats, v.floats))
	for _, w := range v.views {
		if stride := kernel.Padded[T](w.width); stride != w.width {
			w.padded = resized(w.padded, w.runs()*stride)
			for r := range w.runs() {
				copy(w.padded[r*stride:][:w.width], v.floats[r*w.width:])
			}
		}
	}
}

func (w *view[T]) runs() int { return len(w.of.floats) / w.width }

// from returns the runs from a column on.
func (w *view[T]) from(column int) block.Rows[T] {
	if stride := kernel.Padded[T](w.width); stride != w.width {
		return block.Rows[T]{Values: w.padded[column:], Stride: stride}
	}
	return block.Rows[T]{Values: w.of.floats[column:], Stride: w.width}
}
