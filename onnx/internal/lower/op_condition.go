package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

func comparison(op graph.Operator) lowerFunc {
	return func(c *call) *tensor { return c.compare(op, c.in[0], c.in[1]) }
}

func swapped(lower lowerFunc) lowerFunc {
	return func(c *call) *tensor {
		slices.Reverse(c.in)
		return lower(c)
	}
}

func logic(op graph.Operator) lowerFunc {
	return func(c *call) *tensor {
		checkBooleans(c.in...)
		return c.arithmetic(op, c.in[0], c.in[1])
	}
}

func xor(c *call) *tensor {
	checkBooleans(c.in...)
	return c.not(c.compare(graph.IsEqual, c.in[0], c.in[1]))
}

func not(c *call) *tensor {
	checkBooleans(c.in...)
	return c.not(c.in[0])
}

func where(c *call) *tensor { return c.where(c.in[0], c.in[1], c.in[2]) }

func isNaN(c *call) *tensor {
	checkFloats(c.in[0])
	return c.isNaN(c.in[0])
}

func isInf(c *call) *tensor {
	x := c.in[0]
	checkFloats(x)
	switch negative, positive := c.flag("detect_negative", true), c.flag("detect_positive", true); {
	case negative && positive:
		return c.compare(graph.IsEqual, c.abs(x), scalarLike(x, math.Inf(1)))
	case negative:
		return c.compare(graph.IsEqual, x, scalarLike(x, math.Inf(-1)))
	case positive:
		return c.compare(graph.IsEqual, x, scalarLike(x, math.Inf(1)))
	}
	return c.compare(graph.IsGreater, x, scalarLike(x, math.Inf(1))) // false for every x
}
