package lower

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/guard"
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

func isValueFault(err error) bool {
	_, isFault := errors.AsType[valueFault](err)
	return isFault || errors.Is(err, sym.ErrDividesByZero)
}

// deferring lowers a node whose constants have a fault as if they were computed. Package guard then
// treats them like any other values. A table stays one, since no fault lies in it.
func (c *call) deferring(fault error) (results []*tensor) {
	err := fail.Catch(func() {
		for i, t := range c.in {
			if isTable := i == 0 && strings.HasPrefix(c.node.Op, "Gather"); t != nil && t.isConstant() && !isTable {
				c.in[i] = c.materialize(c.plain(t, 0), commonType(t))
			}
		}
		results = c.emit()
	})
	if err != nil || results[0].isConstant() {
		fail.Check(fault)
	}
	c.found.deferred = append(c.found.deferred, deferredFault{results[0].value, fmt.Errorf("%s: %w", describe(c.node), fault)})
	return results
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
