package lower

import (
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// maxSpan keeps the arithmetic on a window's sizes within 32 bits.
const maxSpan = graph.MaxSteps / 4

// signal returns one row's part of the first input, which is [batch, channels, …], and its batch.
func (c *call) signal() (*tensor, batchAxis) {
	x := c.in[0]
	checkFloats(x)
	checkNotEmpty(x)
	switch {
	case x.Rank() < 3 || x.Rank() > 5:
		panic(fail.Invalid("it takes a batch, channels and one to three more axes, not shape %v", x.Shape))
	case x.isOpen(1):
		panic(sym.MixesRows)
	case slices.ContainsFunc(x.Shape[2:], func(d sym.Int) bool { return d.Unknowns != 0 }):
		panic(fail.With(errRowsAreSteps))
	}
	if b := batchIn(x, 0); b != (batchAxis{}) {
		return x.ownRow(), b
	}
	return x, batchAxis{}
}

// slides reads the attributes that convolutions and poolings share. The kernel is the shape of the weights, if there are any.
func (c *call) slides(kernel []int64) []slide {
	rank := c.in[0].Rank() - 2
	list := func(name string, length int, absent, least int64) []int64 {
		values := c.intList(name)
		if len(values) == 0 {
			values = slices.Repeat([]int64{absent}, length)
		}
		if len(values) != length || slices.Min(values) < least || slices.Max(values) > maxSpan {
			panic(fail.Invalid("%s=%.60s does not suit shape %v", name, fmt.Sprint(values), c.in[0].Shape))
		}
		return values
	}
	sizes := kernel
	if kernel == nil || len(c.intList("kernel_shape")) > 0 {
		if sizes = list("kernel_shape", rank, 0, 1); kernel != nil && !slices.Equal(sizes, kernel) {
			panic(fail.Invalid("kernel_shape=%v is not that of its weights, %v", sizes, kernel))
		}
	}
	strides, dilations, pads := list("strides", rank, 1, 1), list("dilations", rank, 1, 1), list("pads", 2*rank, 0, 0)
	padding := choice(c.attributes, "auto_pad", "NOTSET", map[string]slide{
		"": {}, "NOTSET": {}, "VALID": {}, "SAME_UPPER": {same: true}, "SAME_LOWER": {same: true, oddBefore: true},
	})
	if mode := c.text("auto_pad", ""); mode != "" && mode != "NOTSET" && slices.Max(pads) > 0 {
		panic(fail.Invalid("it has both pads and auto_pad=%s", mode))
	}
	slides := slices.Repeat([]slide{padding}, rank)
	for i := range slides {
		if sizes[i]*dilations[i] > maxSpan {
			panic(fail.Unsupported("its window spans more than %d steps", maxSpan))
		}
		slides[i].Sliding = graph.Sliding{Size: int(sizes[i]), Stride: int(strides[i]), Dilation: int(dilations[i]), Before: int(pads[i]), After: int(pads[rank+i])}
	}
	return slides
}

// conv is a layer on each window. Its matrix has the inputs in the order of a window: tap by tap.
func conv(c *call) *tensor {
	x, batch := c.signal()
	w, bias, groups := c.flattened(c.in[1]), c.optional(2), c.int("group", 1)
	checkFloats(w)
	switch {
	case w.HasRows():
		panic(sym.MixesRows)
	case w.Rank() != x.Rank() || w.IsEmpty() || groups < 1 || w.Shape[0].N%groups != 0 || w.Shape[1].N*groups != x.Shape[1].N:
		panic(fail.Invalid("weights of shape %v in %d groups do not suit shape %v", w.Shape, groups, c.in[0].Shape))
	case bias != nil && !slices.Equal(bias.Shape, w.Shape[:1]):
		panic(fail.Invalid("a bias of shape %v does not suit %v outputs", bias.Shape, w.Shape[0]))
	}
	var kernel []int64
	for _, d := range w.Shape[2:] {
		kernel = append(kernel, d.N)
	}
	x = c.windows(x, c.slides(kernel))

	out, group := slices.Concat(x.Shape[1:2], x.Shape[3:], w.Shape[:1]), sym.Int{N: groups}
	x = x.reshaped(sym.Shape{x.Shape[0], x.Shape[1], group, w.Shape[1], x.Shape[3:].Size()})
	w = w.reshaped(sym.Shape{group, {N: w.Shape[0].N / groups}, w.Shape[1], x.Shape[0]})
	y := c.adjust(c.convolve(x, w).reshaped(out), graph.Add, bias.as(graph.Trained))
	return c.withBatch(batch, c.moveBack(y, 1), 0)
}

// convolve takes windows [taps,N,groups,in,L] and weights [groups,out,in,taps] to [N,L,groups,out].
func (l *lowerer) convolve(x, w *tensor) *tensor {
	if isDepthwise := w.Shape[0] != sym.One && w.Shape[2] == sym.One; !isDepthwise {
		return l.contract(factor{l.transpose(x, []int{1, 4, 2, 0, 3}), []label("nlgkc")}, factor{l.transpose(w, []int{0, 1, 3, 2}), []label("gokc")}, []label("nlgo"))
	}
	w = l.transpose(w, []int{3, 2, 0, 1}).unsqueezed(4)
	sums := l.reduce(graph.Sum, l.arithmetic(graph.Mul, x, w.as(graph.Trained)), []int{0})
	return l.transpose(sums, []int{0, 1, 4, 2, 3})
}

// poolSlides returns the slides of a pooling, and those with the further padding that ceil_mode asks for.
func (c *call) poolSlides() (declared, rounded []slide) {
	declared = c.slides(nil)
	rounded = slices.Clone(declared)
	for i, s := range declared {
		if max(s.Before, s.After) >= s.span() {
			panic(fail.Invalid("its pads leave a window with nothing but padding"))
		}
		if c.flag("ceil_mode", false) && !s.same {
			rounded[i].After = min(s.After+s.Stride, s.span()) - 1 // The last window still begins within the steps.
		}
	}
	return declared, rounded
}

// pool reduces each window.
func (l *lowerer) pool(r graph.Reduction, x *tensor, slides []slide, fill float64) *tensor {
	slides = slices.Clone(slides)
	for i := range slides {
		slides[i].Fill = fill
	}
	y := l.reduce(r, l.windows(x, slides), []int{0})
	return y.reshaped(y.Shape[1:])
}

func maxPool(c *call) *tensor {
	c.int("storage_order", 0) // It concerns only the indices.
	x, batch := c.signal()
	_, slides := c.poolSlides()
	return c.withBatch(batch, c.pool(graph.Largest, x, slides, math.Inf(-1)), 0)
}

func averagePool(c *call) *tensor {
	x, batch := c.signal()
	declared, slides := c.poolSlides()
	countsPadding := c.flag("count_include_pad", false)
	isPadded := slices.ContainsFunc(slides, func(s slide) bool { return s.same || s.Before+s.After > 0 })
	if !isPadded || countsPadding && slices.Equal(declared, slides) {
		return c.withBatch(batch, c.pool(graph.Mean, x, slides, 0), 0)
	}
	// Each sum is divided by that of ones. What ceil_mode adds is never counted.
	sums, counted := c.pool(graph.Sum, x, slides, 0), slices.Concat(sym.Shape{sym.One, sym.One}, x.Shape[2:])
	for i, s := range declared {
		if countsPadding {
			counted[2+i] = counted[2+i].Add(1, sym.Fixed(s.Before+s.After))
			slides[i].Before, slides[i].After = 0, slides[i].After-s.After
		}
	}
	counts := c.pool(graph.Sum, c.filled(scalarLike(x, 1), c.lengths.AsSizes(counted).Checked()), slides, 0)
	return c.withBatch(batch, c.arithmetic(graph.Div, sums, counts), 0)
}
