package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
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
	if c.summary = s; c.dequantize != nil || areOrdinary(ir.View[float32](c.format, c.data)) {
		s.isMask = false
		return s
	}
	count := t.Width
	if bits := c.format.Bits(); c.data != nil && (bits == 8 || bits == 16) && count > 1<<bits {
		c = &constant{format: c.format, data: distinct(c.data, c.format.Size())}
		count = len(c.data) / c.format.Size()
	}
	for i := range count {
		switch {
		case c.format.IsFloat():
			v := c.format.Float(c.data, i)
			s.hasNaN, s.hasInfinity = s.hasNaN || math.IsNaN(v), s.hasInfinity || math.IsInf(v, 0)
			s.isMask = s.isMask && (v == 0 || math.IsInf(v, -1))
		case c.format != ir.String:
			v := c.integer(i)
			s.span, s.hasUnknowns = s.span.union(spanOfLength(v)), s.hasUnknowns || !v.IsFixed()
		}
	}
	return s
}

// areOrdinary is a quick way through a large table: all of it is finite, and not all is zero.
func areOrdinary(values []float32) bool {
	return slices.ContainsFunc(values, func(v float32) bool { return v != 0 }) && graph.CheckFinite("", values) == nil
}

// distinct returns each of the elements of 1 or 2 bytes in data once.
func distinct(data []byte, size int) (elements []byte) {
	seen := new([1 << 16]bool)
	for i := 0; i < len(data); i += size {
		if key := uint16(data[i]) | uint16(data[i+size-1])<<8; !seen[key] {
			seen[key], elements = true, append(elements, data[i:i+size]...)
		}
	}
	return elements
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

// canBeDamaged tells of an initializer, unless Save wrote it. A network's weights
// have been checked, so what is not finite in such a file is a bound or a mask.
func (l *lowerer) canBeDamaged(t *tensor) bool {
	return t.isConstant() && t.stored.origin == initializer && l.model.Producer != ir.OwnProducer
}

// checkUndamaged is checkFinite for any operand of arithmetic.
func (l *lowerer) checkUndamaged(operands ...*tensor) {
	for _, t := range operands {
		if l.canBeDamaged(t) && !t.summary().isMask {
			t.checkFinite()
		}
	}
}

// isZero reports whether t is a constant of integers that are all 0.
func (t *tensor) isZero() bool { return t.isConstant() && t.span() == interval{} }
