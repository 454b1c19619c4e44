package train

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/grad"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/plan"
	block "github.com/fastforward/fastforward/train/internal/kernel"
)

// A tensor is a parameter that is trained. Its weights are updated where the
// kernels read them, in the layout that they have there. That is seen as height
// lines of width weights, which are cut into panels:
//
//	weight j of line i is at j/panel*panel*panelStride + i*lineStride + j%panel
//
// Weights in plain order are one panel.
type tensor[T dot.Float] struct {
	block.State[T]
	height, width                  int
	panel, panelStride, lineStride int
	transposed                     bool // a line is a column of the parameter, not a row

	products []product[T]
	lookups  []lookup[T]
	sparse   *sparse[T] // if lookups are all that reads it

	// W lies in the primary copy. The others, such as the transpose that carries gradients back,
	// are rewritten after each step: from W, or from plain if W is a packed matrix.
	primary plan.PackedTensor
	copies  []plan.PackedTensor
	plain   []T
}

// A product adds, for each run, factors[i] × lanes[j] to the gradient of weight j of line i.
type product[T dot.Float] struct {
	factors *value[T] // nil for ones
	lanes   *view[T]
}

// A lookup adds each of its rows to the gradient of the parameter's row with that id.
type lookup[T dot.Float] struct {
	ids, rows *value[T]
	padding   int // as in [grad.Term]
}

// newTensor takes the terms and the copies of one parameter. They are either all Whole or none is.
func (t *Trainer[T]) newTensor(p *graph.Parameter[T], terms []grad.Term, copies []plan.PackedTensor, valueOf func(graph.Value) *value[T]) *tensor[T] {
	x := &tensor[T]{height: p.Rows, width: p.Columns, panel: math.MaxInt32, copies: copies}
	if terms[0].Form == grad.Whole {
		x.height, x.width = 1, p.Size()
	}
	x.lineStride = x.width
	t.place(x, p, terms)
	x.M = kernel.Aligned[T](len(x.W))
	if x.V = x.M; t.update.Adam {
		x.V = kernel.Aligned[T](len(x.W))
	}
	for _, term := range terms {
		switch left, right := valueOf(term.Left), valueOf(term.Right); {
		case term.Form == grad.Rows:
			x.lookups = append(x.lookups, lookup[T]{left, right, term.Padding})
		case x.transposed:
			x.products = append(x.products, product[T]{right, left.view(x.width)})
		default:
			x.products = append(x.products, product[T]{left, right.view(x.width)})
		}
	}
	if x.products == nil {
		x.sparse = &sparse[T]{slots: make([]int, x.height)}
	}
	return x
}

// place chooses the copy of a parameter that is updated in place. If none suits, the tensor has its own.
func (t *Trainer[T]) place(x *tensor[T], p *graph.Parameter[T], terms []grad.Term) {
	program, weights := t.pass.Packed()
	multiplied := slices.ContainsFunc(terms, func(t grad.Term) bool { return t.Form == grad.Outer })
	i := slices.IndexFunc(x.copies, func(d plan.PackedTensor) bool {
		if d.Form == plan.AsMatrix {
			return multiplied
		}
		return !multiplied && d.Form != plan.AsIntegers && d.Width == p.Size() && !d.Negated
	})
	if i < 0 {
		x.W = slices.Clone(p.Floats)
		return
	}
	x.primary = x.copies[i]
	x.copies, x.W = slices.Delete(x.copies, i, i+1), weights.Slab[x.primary.Offset:][:x.primary.Width]
	if !multiplied {
		return
	}
	// A line is an input's weights, or an output's where each output is a panel by itself.
	panel, stride := program.Matrix(x.primary).Layout()
	if x.lineStride = stride; panel > 1 {
		x.panel, x.panelStride, x.lineStride = panel, stride, panel
	}
	if x.transposed = panel > 1 != x.primary.Transposed; x.transposed {
		x.height, x.width = x.width, x.height
	}
	if len(x.copies) > 0 {
		x.plain = kernel.Aligned[T](p.Size())
	}
}

// updateCopies rewrites the other copies from W.
func (x *tensor[T]) updateCopies(program *plan.Program[T], weights *plan.Weights[T]) {
	from := x.W
	if x.plain != nil {
		program.Matrix(x.primary).Unpack(x.plain, x.W, x.primary.Transposed)
		from = x.plain
	}
	for _, d := range x.copies {
		_ = program.Rewrite(weights, d, from) // it fails only on numbers that are not finite
	}
}

// bound returns a bound on the square of any element of the gradient, by Cauchy and Schwarz.
func (x *tensor[T]) bound() float64 {
	var sum float64
	for _, p := range x.products {
		factors := float64(p.lanes.runs())
		if p.factors != nil {
			factors = p.factors.squares
		}
		sum += float64(factors * p.lanes.of.squares)
	}
	for _, l := range x.lookups {
		sum += float64(float64(len(l.ids.ints)) * l.rows.squares)
	}
	return sum * float64(len(x.products)+len(x.lookups))
}
