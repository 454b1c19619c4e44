package lower

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/guard"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A valueFault is the error of a constant that has no right answer: an index outside its axis, a
// division by zero, log(0) as an integer. It is no error of the model if a condition discards it.
type valueFault struct{ error }

func (e valueFault) Unwrap() error { return e.error }

func faultOf(format string, args ...any) fail.Failure {
	return fail.With(valueFault{fmt.Errorf(format, args...)})
}

// A deferredFault is a valueFault that has been left to the network.
type deferredFault struct {
	result graph.Value
	err    error
}

// lowerCall returns the results of a node. If its constants have a fault, it
// lowers them as values, which package guard then treats like any others.
func (l *lowerer) lowerCall(n *ir.Node, op operator) (c *call, results []*tensor) {
	c = l.newCall(n, op)
	c.checkKnownType(n)
	given := slices.DeleteFunc(slices.Clone(c.in), func(t *tensor) bool { return t == nil })
	try := func() {
		if c.folds(op) {
			results = fold(c, op)
		} else {
			results = c.emit(op)
		}
	}
	err := fail.Catch(try)
	// An operator that cannot take a fixed axis as steps, or a length as a symbol, may take them as plain values.
	for _, plainer := range []func(*tensor) *tensor{l.uncapped(given), l.inStepsOf(given), l.allInFixedSteps, l.flattened, l.withLengthsComputed} {
		if err != nil && l.Err() == nil && n.Subgraphs() == nil && slices.ContainsFunc(given, func(t *tensor) bool { return t.HasSteps() || t.hasLengths() }) {
			if c = l.newCall(n, op); fail.Catch(func() { c.replaceInputs(plainer); try() }) == nil {
				return c, results
			}
		}
	}
	if _, isFault := errors.AsType[valueFault](err); !isFault && !errors.Is(err, sym.ErrDividesByZero) || n.Subgraphs() != nil {
		if err != nil {
			fail.Check(l.explainAxes(err, given))
		}
		return c, results
	}
	c = l.newCall(n, op)
	if fail.Catch(func() { results = c.emitOnValues(n, op) }) != nil || results[0].isConstant() {
		fail.Check(err)
	}
	l.deferred = append(l.deferred, deferredFault{results[0].value, fmt.Errorf("%s: %w", describe(n), err)})
	return c, results
}

// emitOnValues lowers a node as if its constants were computed. A table stays one, since no fault lies in it.
func (c *call) emitOnValues(n *ir.Node, op operator) []*tensor {
	for i, t := range c.in {
		if isTable := i == 0 && strings.HasPrefix(n.Op, "Gather"); t != nil && t.isConstant() && !isTable {
			c.in[i] = c.materialize(c.plain(t, 0), commonType(t))
		}
	}
	return c.emit(op)
}

// guarded returns g with the faults made harmless that its conditions discard.
func guarded[T dot.Float](g *graph.Graph[T], deferred []deferredFault) *graph.Graph[T] {
	if len(deferred) > 0 {
		unconditional := guard.Unconditional(g)
		for _, fault := range deferred {
			if unconditional[fault.result.Index()] {
				fail.Check(fault.err)
			}
		}
	}
	g, err := guard.Discarded(g)
	if err != nil {
		panic(fail.Unsupported("%v", err))
	}
	return g
}
