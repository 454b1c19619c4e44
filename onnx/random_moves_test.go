package onnx

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

// moves make a new tensor of floats from x. Besides single operators on any axis, they hold what
// exporters write about the batch, such as x[arange(len(x)), i], and near misses of that.
var moves = []func(g *grower, x string) string{
	func(g *grower, x string) string { return g.of(oneOf(g, "Add", "Sub", "Mul", "Max"), x, g.partner(x)) },
	func(g *grower, x string) string {
		return g.of("Where", g.of("Greater", x, g.partner(x)), x, g.partner(x))
	},
	func(g *grower, x string) string {
		return g.of(oneOf(g, "ReduceSum", "ReduceMax"), x, g.list(g.axis(x)))
	},
	func(g *grower, x string) string { return g.of("CumSum", x, g.integer(g.axis(x))) },
	func(g *grower, x string) string { return g.along("Hardmax", g.axis(x), x) },
	func(g *grower, x string) string { return g.along("Concat", g.axis(x), x, oneOf(g, x, g.partner(x))) },
	func(g *grower, x string) string { return g.of("Unsqueeze", x, g.list(g.IntN(len(g.dims(x))+1))) },
	func(g *grower, x string) string { return g.of("Expand", x, g.of("Shape", oneOf(g, g.floats...))) },
	func(g *grower, x string) string { return g.of("Expand", g.partner(x), g.of("Shape", x)) },
	(*grower).transposed, (*grower).transposed, (*grower).reshaped, (*grower).reshaped,
	func(g *grower, x string) string {
		return g.of("Tile", x, g.list(with(slices.Repeat([]int{1}, len(g.dims(x))), g.axis(x), 2)...))
	},
	func(g *grower, x string) string {
		weights := g.constant(ir.Float32, g.random([]int{2 + g.IntN(2), 2 + g.IntN(2)}))
		other := oneOf(g, weights, weights, g.transposed(oneOf(g, g.floats...)))
		return g.of("MatMul", oneOf(g, []string{x, other}, []string{other, x})...)
	},
	func(g *grower, x string) string {
		end := oneOf(g, g.list(oneOf(g, -1, 1, 2, 4, 1000)), g.of("Unsqueeze", g.aboutSize(x), g.list(0)))
		return g.of("Slice", x, g.list(oneOf(g, 0, 0, 1, -1)), end, g.list(g.axis(x)), g.list(oneOf(g, 1, 1, 2)))
	},
	func(g *grower, x string) string {
		return g.of("Slice", x, g.list(oneOf(g, -1, -2, 1, 1<<30)), g.list(oneOf(g, 0, -3, -1<<30)), g.list(g.axis(x)), g.list(oneOf(g, -1, -1, -2)))
	},
	func(g *grower, x string) string { // x[-k:]
		start := oneOf(g, g.list(-2), g.list(-3), g.of("Sub", g.list(0), g.aboutSize(x)))
		return g.of("Slice", x, start, g.list(oneOf(g, -1, 1<<30, 1<<30)), g.list(g.axis(x)), g.list(1))
	},
	func(g *grower, x string) string { // x + table[:, :L, :L]
		table := g.constant(ir.Float32, g.random([]int{1 + g.IntN(2), 7, 8}))
		for _, a := range g.Perm(3)[:2] {
			table = g.of("Slice", table, g.list(g.IntN(2)*g.IntN(2)), g.of("Unsqueeze", g.size(x, g.axis(x)), g.list(0)), g.list(max(a, 1)), g.list(1))
		}
		if g.IntN(2) == 0 {
			return table
		}
		return g.of("Add", x, table)
	},
	func(g *grower, x string) string {
		return g.of("Pad", x, g.list(g.IntN(4)-1, g.IntN(4)-1), g.constant(ir.Float32, g.random(nil)), g.list(g.axis(x)))
	},
	func(g *grower, x string) string { return g.of("Trilu", x, g.integer(g.IntN(3)-1)) },
	func(g *grower, x string) string { // all pairs along an axis
		a := g.axis(x)
		return g.of("Sub", g.of("Unsqueeze", x, g.list(a)), g.of("Unsqueeze", x, g.list(a+1)))
	},
	func(g *grower, x string) string {
		a := g.axis(x)
		return g.along("Gather", a, x, oneOf(g, g.list(0, -1), g.integer(0), g.best(x, a), g.positions(x, a)))
	},
	func(g *grower, x string) string {
		a := g.axis(x)
		return g.along("GatherElements", a, x, g.best(oneOf(g, x, g.partner(x)), a))
	},
	func(g *grower, x string) string { return g.of("GatherND", x, g.tuples(x)) },
	func(g *grower, x string) string {
		at := g.tuples(x)
		return g.node("ScatterND", []ir.Attribute{ir.Text("reduction", "add")}, x, at, g.of("GatherND", x, at))
	},
	func(g *grower, x string) string { // x.flatten()[arange(len(x)) * width + i]
		require(len(g.dims(x)) == 2)
		starts := g.of("Mul", g.column(g.positions(x, 0)), oneOf(g, g.size(x, 1), g.size(x, 1), g.integer(1)))
		return g.along("Gather", 0, g.of("Reshape", x, g.list(-1)), g.of("Add", starts, g.best(x, 1)))
	},
	func(g *grower, x string) string { // x[computed], of which both have rows
		return g.along("Gather", g.axis(x), x, g.of("Reshape", g.best(x, g.axis(x)), g.list(-1)))
	},
	(*grower).looped, (*grower).looped, (*grower).looped,
	func(g *grower, x string) string { // x if len(x) > 2, and the like
		condition := g.of(oneOf(g, "Greater", "Less", "Equal"), g.aboutSize(x), oneOf(g, g.integer(g.IntN(5)-1), g.aboutSize(x)))
		return g.of("Where", condition, x, g.partner(x))
	},
	func(g *grower, x string) string {
		number := oneOf(g, g.aboutSize(x), g.column(g.positions(x, g.axis(x))))
		return g.of("Add", x, g.node("Cast", []ir.Attribute{to(ir.Float32)}, number))
	},
}

// dims returns the shape of x in the first trial.
func (g *grower) dims(x string) []int { return g.trials[0][x].dims }

func (g *grower) axis(x string) int {
	require(len(g.dims(x)) > 0)
	return g.IntN(len(g.dims(x)))
}

// partner returns an earlier tensor, or a constant that has some of the axes of x.
func (g *grower) partner(x string) string {
	if g.IntN(2) == 0 {
		return oneOf(g, g.floats...)
	}
	dims := slices.Clone(g.dims(x)[g.IntN(len(g.dims(x))+1):])
	distinct := slices.Clone(dims)
	for i, d := range dims {
		dims[i] = oneOf(g, 1, d, d)
		distinct[i] = oneOf(g, 1, dims[i])
	}
	values := g.random(distinct)
	return g.constant(ir.Float32, tabulate(dims, func(at []int) float64 { return values.at(at...) }))
}

func (g *grower) transposed(x string) string {
	require(len(g.dims(x)) > 1)
	return g.node("Transpose", []ir.Attribute{ir.Ints("perm", int64s(g.Perm(len(g.dims(x))))...)}, x)
}

func (g *grower) reshaped(x string) string {
	sizes := g.list(-1)
	for range g.IntN(3) {
		from := oneOf(g, x, "x")
		size := oneOf(g, g.list(1+g.IntN(3)), g.of("Unsqueeze", g.size(from, g.axis(from)), g.list(0)))
		sizes = g.along("Concat", 0, oneOf(g, []string{sizes, size}, []string{size, sizes})...)
	}
	return g.of("Reshape", x, sizes)
}

func (g *grower) size(x string, axis int) string {
	return g.along("Gather", 0, g.of("Shape", x), g.integer(axis))
}

// aboutSize returns the size of an axis, perhaps after some arithmetic.
func (g *grower) aboutSize(x string) string {
	size := g.size(x, oneOf(g, 0, g.axis(x)))
	if g.IntN(2) == 0 {
		return size
	}
	k := g.integer(1 + g.IntN(3))
	return g.of(oneOf(g, "Add", "Sub", "Mul", "Div", "Min", "Max"), size, oneOf(g, k, k, k, size))
}

// best returns computed positions along an axis.
func (g *grower) best(x string, axis int) string {
	require(axis < len(g.dims(x)))
	return g.along("ArgMax", axis, x)
}

// positions returns a vector as long as an axis: its positions in order, or reversed, or shifted, or all 0.
func (g *grower) positions(x string, axis int) string {
	size := g.size(x, axis)
	all := g.of("Range", g.integer(0), size, g.integer(1))
	if g.IntN(3) == 0 {
		// An EmbeddingBag's offsets get one more element, and lose one again.
		longer := g.along("Concat", 0, all, oneOf(g, g.of("Unsqueeze", size, g.list(0)), g.list(0)))
		ends := oneOf(g, [2]int{0, -1}, [2]int{1, 1<<20 - 1}, [2]int{0, 2})
		all = g.of("Slice", longer, g.list(ends[0]), oneOf(g, g.list(ends[1]), g.of("Shape", longer)), g.list(0), g.list(1))
	}
	return oneOf(g, all, all, all, g.of("Sub", g.integer(-1), all), g.of("Sub", all, g.integer(1)), g.of("Mul", all, g.integer(0)))
}

func (g *grower) column(vector string) string { return g.of("Unsqueeze", vector, g.list(1)) }

// tuples returns a pair of indices for each position of the first axis.
func (g *grower) tuples(x string) string {
	require(len(g.dims(x)) == 2)
	first := g.column(g.positions(x, 0))
	return g.along("Concat", 1, first, oneOf(g, g.best(x, 1), g.of("Mul", first, g.integer(0))))
}

// looped goes round once for each position of an axis. It reads x there or nearby, and stacks or adds up what it finds.
func (g *grower) looped(x string) string {
	a := oneOf(g, 0, g.axis(x))
	inputs, turn, going, sum := []string{oneOf(g, g.size(x, a), g.aboutSize(x)), "-"}, g.name(), g.name(), g.name()
	offsets := g.positions(x, a)
	for _, tr := range g.trials {
		tr[turn] = vectorOf(0).reshaped(nil)
	}
	first, inner := len(g.Nodes), body(turn, going)
	at := oneOf(g, turn, turn, g.of("Sub", turn, g.integer(1)), g.of("Mul", turn, g.integer(0)), g.along("Gather", 0, offsets, turn))
	found := g.along("Gather", a, x, at)
	switch start := g.of("Unsqueeze", at, g.list(0)); g.IntN(5) {
	case 0:
		found = g.of("Slice", x, start, g.of("Add", start, g.integer(1)), g.list(a), g.list(1))
	case 1:
		found = g.of("Add", found, g.partner(x))
	case 2:
		inputs, inner = append(inputs, g.constant(ir.Float32, g.random(g.dims(found)))), body(turn, going, sum)
		for _, tr := range g.trials {
			tr[sum] = tr[inputs[2]]
		}
		found = g.of("Add", found, sum)
	}
	inner.Nodes, g.Nodes = slices.Clone(g.Nodes[first:]), g.Nodes[:first]
	inner.Graph = upgrade.Prune(&inner.returning(going, found).Graph, []string{going, found})
	return g.node("Loop", []ir.Attribute{inner.as("body")}, inputs...)
}
