package grad

import (
	"maps"
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// Names are the values that a formula may name.
type Names = map[string]graph.Value

const alongSteps = -1

// Evaluate adds the nodes of a formula in the language of [graph.Function.Slope].
// It may also name a reduction. Those and the functions of rows work on runs of
// group elements or, if that is [alongSteps], along the inner axis.
func Evaluate[T dot.Float](b *graph.Builder[T], f graph.Formula, group int, names Names) graph.Value {
	name, arguments := f.Split()
	if arguments == nil {
		if number, err := strconv.ParseFloat(name, 64); err == nil {
			return b.Literal(T(number))
		}
		return names[name]
	}
	argument := func(i int) graph.Value { return Evaluate(b, arguments[i], group, names) }
	operator := slices.IndexFunc(graph.Operators, func(o graph.OperatorInfo) bool { return o.Name == name })
	reduction := slices.IndexFunc(graph.Reductions, func(r graph.ReductionInfo) bool { return r.Name == name })
	switch {
	case name == "with":
		inner := maps.Clone(names)
		inner["t"] = argument(0)
		return Evaluate(b, arguments[1], group, inner)
	case name == "select":
		return b.Select(argument(0), argument(1), argument(2))
	case operator >= 0:
		return b.Combine(graph.Operator(operator), argument(0), argument(1))
	case reduction >= 0 && group == alongSteps:
		x := argument(0)
		return b.SpreadOuter(b.ReduceSteps(graph.Reduction(reduction), x), x.Domain())
	case reduction >= 0:
		return b.Reduce(graph.Reduction(reduction), argument(0), group, 1)
	}
	x, activation := argument(0), graph.Named(name)
	if !activation.Function().OnRows {
		group = 1
	}
	return b.Apply(activation, x, group)
}
