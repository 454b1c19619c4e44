package lower

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func ifOp(c *call) *tensor {
	condition := c.in[0]
	checkBooleans(condition)
	if condition.HasRows() && !c.scope.inAllTurns {
		panic(sym.MixesRows)
	}
	yes, no := c.required("then_branch", ir.KindGraph).Graph, c.required("else_branch", ir.KindGraph).Graph
	var results []*tensor
	switch {
	case c.scope.inAllTurns && condition.Rank() == 1:
		results = c.either(condition, c.subgraph(yes), c.subgraph(no))
	case condition.Width != 1:
		panic(fail.Invalid("its condition has shape %v", condition.Shape))
	case !condition.isConstant():
		results = c.eitherThatFits(condition.reshaped(nil), yes, no)
	case c.scalar(condition) != 0:
		results = c.subgraph(yes)
	default:
		results = c.subgraph(no)
	}
	return c.returning(results)
}

// eitherThatFits is either, unless the lengths that the user has given suit only one branch, as a
// chunk of samples suits one rate. A row that takes the other then fails, as it does in the file.
func (l *lowerer) eitherThatFits(condition *tensor, yes, no *ir.Graph) []*tensor {
	var results [2][]*tensor
	var errs [2]error
	for i, g := range []*ir.Graph{yes, no} {
		errs[i] = fail.Catch(func() { results[i] = l.subgraph(g) })
		if !l.open.hasGivenLengths || !errors.Is(errs[i], errWrongShape) {
			fail.Check(errs[i])
		}
	}
	misfit, fitting := l.row(condition, graph.Float), results[1]
	switch {
	case errs[0] == nil && errs[1] == nil:
		return l.either(condition, results[0], results[1])
	case errs[0] == nil:
		misfit, fitting = l.by(graph.Equal, misfit, 0), results[0]
	case errs[1] != nil:
		fail.Check(errs[0])
	}
	checked := l.with(condition, l.AssertZero(misfit, "a branch of the model that needs another length than WithLength or --length gave"))
	return l.either(checked, fitting, fitting)
}

// either chooses between the results of two branches.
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
