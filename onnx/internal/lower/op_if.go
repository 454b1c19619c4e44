package lower

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func ifOp(c *call) *tensor {
	condition := c.in[0]
	checkBooleans(condition)
	if condition.HasRows() && !c.inAllTurns {
		panic(sym.MixesRows)
	}
	yes, no := c.required("then_branch", ir.KindGraph).Graph, c.required("else_branch", ir.KindGraph).Graph
	var results []*tensor
	switch {
	case c.inAllTurns && condition.Rank() == 1:
		results = c.either(condition, c.subgraph(yes), c.subgraph(no))
	case condition.Width != 1:
		panic(fail.Invalid("its condition has shape %v", condition.Shape))
	case !condition.isConstant():
		results = c.either(condition.reshaped(nil), c.subgraph(yes), c.subgraph(no))
	case c.scalar(condition) != 0:
		results = c.subgraph(yes)
	default:
		results = c.subgraph(no)
	}
	return c.returning(results)
}

// either chooses between the results of two branches, both of which are computed.
func (l *lowerer) either(condition *tensor, yes, no []*tensor) []*tensor {
	if len(yes) != len(no) {
		panic(fail.Invalid("its branches have %d and %d outputs", len(yes), len(no)))
	}
	results := make([]*tensor, len(yes))
	for i := range results {
		a, b := l.plain(yes[i], 0), l.plain(no[i], 0)
		if !slices.Equal(a.Shape, b.Shape) {
			a, b = l.flattened(a), l.flattened(b)
		}
		if !slices.Equal(a.Shape, b.Shape) {
			panic(varyingLength)
		}
		results[i] = l.where(condition, a, b)
	}
	return results
}

func (c *call) returning(results []*tensor) *tensor {
	if len(results) == 0 {
		panic(fail.Invalid("its subgraph has no result"))
	}
	c.moreResults = results[1:]
	return results[0]
}
