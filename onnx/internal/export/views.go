package export

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// viewForms give the same value another shape. No node comes of them.
func viewForms[T dot.Float]() []form[T] {
	return []form[T]{
		{"view(x, shape) = Reshape(x, shape)", func(c *call[T]) tensor {
			x, shape := c.operand(0, computed, stretched, stored), c.list(1)
			require(len(shape) >= x.rank && slices.Equal(shape[:x.rank], make([]int, x.rank)) && hasProduct(shape[x.rank:], product(x.dims)))
			x.dims = shape[x.rank:]
			return x
		}},
		{"stretch(x, times) = Expand(x, times)", func(c *call[T]) tensor {
			x, times := c.shaped(0, 2), c.integer(1)
			require(x.last() == 1 && times > 0 && times <= graph.MaxWidth/x.dims[0])
			x.stage, x.dims = stretched, []int{x.dims[0], times}
			return x
		}},
		{"each_row(x, like) = Expand(x, Concat(Shape(like, end=1), [1], axis=0))", func(c *call[T]) tensor {
			x := c.shaped(0, 1)
			require(x.rank == 0 && c.operand(1, computed, runsFirst).rank > 0)
			x.frame = frameOf(graph.Domain{})
			return x
		}},
		{"each_step(x, like) = Expand(x, Concat(Shape(like, end=-1), [1], axis=0))", func(c *call[T]) tensor {
			x := c.shaped(0, 1)
			require(x.rank == 0)
			x.frame = c.shaped(1, 1).frame
			return x
		}},
		{"one_step(x) = Unsqueeze(x, [1])", func(c *call[T]) tensor {
			x := c.in(0)
			require(x.isWhole())
			x.stage = oneStep
			return x
		}},
		{"only_step(x) = Squeeze(x, [1])", func(c *call[T]) tensor {
			x := c.operand(0, oneStep)
			x.stage = computed
			return x
		}},
	}
}

// view returns v with other axes after its frame. A zero in a shape keeps an axis, even an empty one.
func (w *writer[T]) view(v value, dims ...int) value {
	if slices.Equal(v.dims, dims) {
		return v
	}
	return v.reshapedAs(w.call("view", v.name, w.list(append(make([]int, v.rank), dims...)...)), dims...)
}

// flat returns v with its row along one axis.
func (w *writer[T]) flat(v value) value { return w.view(v, v.width()) }

// cut returns v with its row cut into runs, along a last axis.
func (w *writer[T]) cut(v value, run int) value {
	if v.width() == run {
		return w.flat(v)
	}
	return w.view(v, v.width()/run, run)
}

// batched returns a constant once for each row of the batch, and any other value as it is.
func (w *writer[T]) batched(v value) value {
	if v.rank == 0 {
		v = w.flat(v)
		v.name, v.rank = w.call("each_row", v.name, w.Inputs[0].Name), 1
	}
	return v
}

// alike gives the values one frame, for an operator that does not broadcast. It leaves them flat.
func (w *writer[T]) alike(values []value) []value {
	for i, v := range values {
		values[i] = w.flat(v)
	}
	like := slices.MaxFunc(values, func(a, b value) int { return a.rank - b.rank })
	for i, v := range values {
		if v.rank < like.rank {
			values[i].name, values[i].frame = w.call("each_step", v.name, like.name), like.frame
		}
	}
	return values
}

// asSteps gives a value for each row an axis of one step.
func (w *writer[T]) asSteps(v value, dims ...int) string {
	if v = w.view(w.batched(v), dims...); v.rank == 1 {
		return w.call("one_step", v.name)
	}
	return v.name
}

// broadcast returns the names of operands that work element by element, and the shape of their result.
func (w *writer[T]) broadcast(in []value, width int) (names []string, result value) {
	result = value{dims: []int{width}}
	for _, v := range in {
		if each := v.width(); each > 1 && each < width {
			v = v.reshapedAs(w.call("stretch", w.view(v, each, 1).name, w.list(width/each)), each, width/each)
		}
		if names = append(names, w.flat(v).name); v.rank > 0 {
			result.frame = v.frame
		}
	}
	return names, result
}

// broadcast returns the values of so many operands that work element by
// element, and a function that makes the tensor of their result.
func (c *call[T]) broadcast(count int) (values []graph.Value, result func(graph.Value) tensor) {
	var f frame
	width := 1
	for i := range count {
		t := c.ofOwnType(i, computed, stretched)
		require(len(t.dims) == 1 && (t.rank == 0 || f.rank == 0 || t.frame == f) && (t.last() == 1 || width == 1 || t.last() == width))
		if values, width = append(values, t.value), max(width, t.last()); t.rank > 0 {
			f = t.frame
		}
	}
	return values, func(v graph.Value) tensor { return c.result(f, v, width) }
}
