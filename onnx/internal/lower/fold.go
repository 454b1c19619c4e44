package lower

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/forward"
)

// fold computes a node whose inputs are all constant. It lowers the node as a
// model of its own, with the first input for data, and runs that in float64.
// So each operator is written once, and a folded constant has the same bits on
// every SIMD path, which package math would not give.
func fold(c *call, lower lowerFunc) (*tensor, error) {
	x, err := c.inOrder(c.in[0])
	if err != nil {
		return nil, err
	}
	data, err := c.numbers(x)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errEmpty
	}
	if x.rank() > 1 {
		y, err := foldRows(c, lower, x, data, int(x.shape[x.rank()-1].n))
		if !errors.Is(err, ErrMixesRows) {
			return y, err
		}
	}
	return foldRows(c, lower, x, data, len(data))
}

func foldRows(c *call, lower lowerFunc, x *tensor, data []float64, width int) (*tensor, error) {
	rows := len(data) / width
	g := newGraph[float64](width)
	inner := *c
	inner.lowerer = newLowerer(g, layout{rows: fixed(rows)}, c.opset, c.budget)
	inner.in = slices.Clone(c.in)
	inner.in[0] = &tensor{elem: x.elem, shape: x.shape, width: width, value: g.Input()}
	y, err := lower(&inner)
	if err != nil {
		return nil, err
	}
	// The result exists three times: as scratch, as float64 and in its own type.
	if err := c.budget.spend(y.shape.count(), 3*numberBytes); err != nil {
		return nil, err
	}
	values, err := evaluate(g.Graph, inner.full(y), data, rows)
	if err != nil {
		return nil, err
	}
	return constantOf(y.elem, y.shape, values)
}

func evaluate(g *forward.Graph[float64], result forward.Value, data []float64, rows int) ([]float64, error) {
	network, err := g.Build(result)
	if err != nil {
		return nil, err
	}
	values := make([]float64, rows*network.Outputs())
	return values, network.Run(values, data)
}
