package sym

import (
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
)

// Axes are the open axes whose lengths are multiplied in an [Int]: none, one, or two with the greater first.
type Axes [2]graph.Axis

// Length returns the length of an open axis.
func Length(a graph.Axis) Int { return Int{N: 1, Axes: Axes{a}} }

// Axis returns the open axis whose length a is, or 0.
func (a Int) Axis() graph.Axis {
	if a != Length(a.Axes[0]) {
		return 0
	}
	return a.Axes[0]
}

// HasAxes reports whether a depends on the length of an open axis.
func (a Int) HasAxes() bool { return a.Axes[0] != 0 }

// List returns the axes that are there.
func (a Axes) List() []graph.Axis {
	return slices.DeleteFunc(a[:], func(axis graph.Axis) bool { return axis == 0 })
}

func (a Axes) times(b Axes) Axes {
	switch {
	case b[0] == 0:
		return a
	case a[0] == 0:
		return b
	case a[1] != 0 || b[1] != 0:
		panic(fail.Unsupported("a tensor has more than two open axes"))
	}
	return Axes{max(a[0], b[0]), min(a[0], b[0])}
}

func (a Axes) over(b Axes) (quotient Axes, ok bool) {
	switch {
	case b[0] == 0:
		return a, true
	case a == b:
		return Axes{}, true
	case b[1] == 0 && b[0] == a[0]:
		return Axes{a[1]}, true
	}
	return Axes{a[0]}, b[1] == 0 && b[0] == a[1]
}

// A Cut says where an open axis lies among the elements of a tensor: Outer of the
// [Placement.Width] elements of a step stand before it, in row-major order.
//
//	Shape        Width  Steps
//	[1,L,3,8]    24     {L,1}
//	[1,3,L,8]    24     {L,3}         that, transposed: a step's elements keep their order
//	[3L,8]       24     {L,3}         that, reshaped
//	[1,3,L,L]    3      {L,3},{L,3}   the scores of three heads
type Cut struct {
	Axis  graph.Axis
	Outer int
}

// HasSteps reports whether p has an open axis. It then has no batch, which is fixed at 1 in such a model.
func (p Placement) HasSteps() bool { return p.Steps[0].Axis != 0 }

// Domain returns what a value of the tensor has Width elements for.
func (p Placement) Domain() graph.Domain {
	if p.Steps[1].Axis == 0 {
		return graph.Steps(p.Steps[0].Axis)
	}
	return graph.Domain{Outer: p.Steps[0].Axis, Inner: p.Steps[1].Axis}
}

// A Site is a [Cut] in terms of a shape: it lies in axis Dim, after Outer of that axis's fixed positions.
type Site struct {
	Cut
	Dim int
}

// Sites returns where the open axes lie, in order. It fails if a step's part is no array, as when [L,4] is reshaped to [4,L].
func (p Placement) Sites() (sites []Site) {
	if p.IsEmpty() {
		return nil
	}
	before := 1
	for dim, d := range p.Shape {
		var found Axes
		for range d.Axes.List() {
			c := p.Steps[len(sites)]
			if c.Outer%before != 0 || int(d.N)%(c.Outer/before) != 0 {
				panic(MixesRows)
			}
			sites, found = append(sites, Site{Cut{c.Axis, c.Outer / before}, dim}), found.times(Axes{c.Axis})
		}
		if before *= int(d.N); found != d.Axes {
			panic(MixesRows)
		}
	}
	return sites
}

// WithSites places a shape whose open axes lie at the sites, which are in order.
func WithSites(s Shape, sites []Site) Placement {
	p := Whole(s)
	for i, site := range sites {
		if p.Width > 0 {
			p.Steps[i] = Cut{site.Axis, s[:site.Dim].Count() * site.Outer}
		}
	}
	return p
}

// WithSteps places a shape that has open axes. An axis such as 3L does not say
// how its positions are ordered: they are as in the first of some operands that has it.
func WithSteps(s Shape, operands ...Placement) Placement {
	var sites []Site
	for dim, d := range s.Checked() {
		own := make([]Site, 0, 2)
		for _, axis := range d.Axes.List() {
			own = append(own, Site{Cut{axis, 1}, dim})
		}
		for _, p := range slices.Backward(operands) {
			if p.Shape = p.Shape.Padded(len(s)); d.HasAxes() && p.Shape[dim] == d {
				own = p.SitesIn(dim)
			}
		}
		sites = append(sites, own...)
	}
	return WithSites(s, sites)
}

// SitesIn returns the sites that lie in one axis of the shape.
func (p Placement) SitesIn(dim int) []Site {
	return slices.DeleteFunc(p.Sites(), func(site Site) bool { return site.Dim != dim })
}

func (p Placement) viewOfStep() View {
	sites := p.Sites()
	v := View{Dims: make(Shape, p.Rank()), First: sites[0].Dim, Last: sites[len(sites)-1].Dim, Outer: sites[0].Outer, ofPairs: len(sites) > 1}
	for dim, d := range p.Shape {
		v.Dims[dim].N = d.N
	}
	return v
}

// Resized returns p with other sizes, of which one may be an open axis, in the place of one axis.
func (p Placement) Resized(axis int, dims ...Int) Placement {
	var sites []Site
	for i, d := range dims {
		for _, a := range d.Axes.List() {
			sites = append(sites, Site{Cut{a, 1}, axis + i})
		}
	}
	out := p.Shape.Replaced(axis, dims...).Checked()
	for _, site := range p.Sites() {
		if site.Dim == axis {
			continue
		}
		if site.Dim > axis {
			site.Dim += len(dims) - 1
		}
		sites = append(sites, site)
	}
	slices.SortStableFunc(sites, func(a, b Site) int { return a.Dim - b.Dim })
	return WithSites(out, sites)
}

// permutedSteps is [Placement.Permuted] for a placement with steps.
func (p Placement) permutedSteps(order []int) Placement {
	sites := p.Sites()
	for i := range sites {
		sites[i].Dim = slices.Index(order, sites[i].Dim)
	}
	slices.SortStableFunc(sites, func(a, b Site) int { return a.Dim - b.Dim })
	return WithSites(p.Shape.Pick(order), sites)
}

// Swaps reports whether an order of the axes puts p's second open axis before its first.
func (p Placement) Swaps(order []int) bool {
	sites := p.Sites()
	return len(sites) == 2 && slices.Index(order, sites[0].Dim) > slices.Index(order, sites[1].Dim)
}
