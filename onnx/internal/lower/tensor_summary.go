package lower

import (
	"math"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A summary is what one pass over a constant has found. It is kept, since any number of nodes may ask.
type summary struct {
	hasNaN, hasInfinity bool
	isMask              bool // all its floats are 0 or -∞, as attention adds them before a softmax
	span                interval
	hasUnknowns         bool
}

func (t *tensor) summary() *summary {
	c := t.stored
	if c.summary != nil {
		return c.summary
	}
	s := &summary{isMask: true, span: interval{math.MaxInt64, math.MinInt64}}
	for i := range t.Width {
		switch {
		case c.format.IsFloat():
			v := c.format.Float(c.data, i)
			s.hasNaN, s.hasInfinity = s.hasNaN || math.IsNaN(v), s.hasInfinity || math.IsInf(v, 0)
			s.isMask = s.isMask && (v == 0 || math.IsInf(v, -1))
		case c.format != ir.String:
			v := c.integer(i)
			s.span, s.hasUnknowns = s.span.union(interval{v.N, v.N}), s.hasUnknowns || !v.IsFixed()
		}
	}
	c.summary = s
	return s
}

// isFinite reports whether a constant has neither NaN nor an infinity.
func (t *tensor) isFinite() bool { return !t.summary().hasNaN && !t.summary().hasInfinity }

// checkFinite refuses the weights of a training that has diverged.
func (t *tensor) checkFinite() {
	switch s := t.summary(); {
	case s.hasNaN:
		panic(fail.Invalid("%s holds NaN", t.describe()))
	case s.hasInfinity:
		panic(fail.Invalid("%s holds an infinity", t.describe()))
	}
}

// checkUndamaged is checkFinite for any operand of arithmetic. Only an initializer can be damaged.
func checkUndamaged(operands ...*tensor) {
	for _, t := range operands {
		if t.isConstant() && t.stored.origin == initializer && !t.summary().isMask {
			t.checkFinite()
		}
	}
}

// isZero reports whether t is a constant of integers that are all 0.
func (t *tensor) isZero() bool { return t.isConstant() && t.span() == interval{} }
