package lower

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func matMul(c *call) (*tensor, error) { return c.product(c.in[0], c.in[1]) }

// gemm leaves it to fusion to make one layer of alpha·A·B + beta·C.
func gemm(c *call) (*tensor, error) {
	factors := [2]*tensor{c.in[0], c.in[1]}
	for i, attribute := range []string{"transA", "transB"} {
		if factors[i].rank() != 2 {
			return nil, fmt.Errorf("it takes matrices, not shape %v", factors[i].shape)
		}
		if !c.flag(attribute, false) {
			continue
		}
		swapped, err := c.swapLastAxes(factors[i])
		if err != nil {
			return nil, err
		}
		if i == 0 && !swapped.isConstant() && (swapped.transposed || c.checkNotBatch(factors[i], 0) != nil) {
			return nil, fmt.Errorf("with transA=1, %w", ErrMixesRows)
		}
		factors[i] = swapped
	}
	y, err := c.product(factors[0], factors[1])
	if err != nil {
		return nil, err
	}
	alpha, beta, addend := c.float("alpha", 1), c.float("beta", 1), c.optional(2)
	if alpha == 1 && addend == nil {
		return y, nil
	}
	if y, err = c.inOrder(y); err != nil {
		return nil, err
	}
	if y, err = c.scaled(y, alpha); err != nil || addend == nil {
		return y, err
	}
	if addend, err = c.inOrder(addend); err != nil {
		return nil, err
	}
	if addend, err = c.scaled(addend, beta); err != nil {
		return nil, err
	}
	return c.adjust(y, forward.Add, addend)
}

func (l *lowerer) scaled(t *tensor, factor float32) (*tensor, error) {
	if err := checkFloats(t); err != nil || factor == 1 {
		return t, err
	}
	if !t.isConstant() {
		return t.with(l.by(forward.Mul, t.value, float64(factor))), nil
	}
	values, err := l.numbers(t)
	for i := range values {
		values[i] *= float64(factor)
	}
	return floatConstant(ir.Float64, t.shape, values...), err
}

// product is NumPy's matmul, with constant weights on either side.
func (l *lowerer) product(a, b *tensor) (*tensor, error) {
	if err := checkFloats(a, b); err != nil {
		return nil, err
	}
	switch {
	case a.rank() == 0 || b.rank() == 0:
		return nil, errors.New("a factor is a scalar")
	case a.isConstant() == b.isConstant():
		_, errA := l.inOrder(a)
		_, errB := l.inOrder(b)
		return nil, cmp.Or(errA, errB, errors.New("one factor must be constant weights, and the other depend on the input"))
	case b.isConstant():
		return l.dense(a, b)
	}
	// W·x is (xᵀ·Wᵀ)ᵀ.
	x, err := l.swapLastAxes(b)
	if err != nil {
		return nil, err
	}
	w, err := l.swapLastAxes(a)
	if err != nil {
		return nil, err
	}
	if b.rank() > 1 {
		if err := l.checkNotBatch(b, b.rank()-2); err != nil {
			return nil, err
		}
	}
	y, err := l.dense(x, w)
	if err != nil || a.rank() == 1 || b.rank() == 1 {
		return y, err
	}
	return l.swapLastAxes(y)
}

// dense multiplies the last axis of x by constant weights.
func (l *lowerer) dense(x, w *tensor) (*tensor, error) {
	x, err := l.inOrder(x)
	if err != nil {
		return nil, err
	}
	last := x.rank() - 1
	out, matrix := x.shape[:last], w.reshaped(shape{w.shape[0], one})
	if w.rank() > 1 {
		stacked := w.rank() - 2
		if w.shape[:stacked].size() != one {
			return nil, fmt.Errorf("weights of shape %v are not one matrix", w.shape)
		}
		matrix = w.reshaped(w.shape[stacked:])
		out = x.shape.replaced(last, matrix.shape[1])
		if stacked > 0 {
			out = out.padded(stacked + min(x.rank(), 2))
		}
	}
	in, err := x.block(last)
	if err != nil {
		return nil, err
	}
	if matrix.shape[0] != fixed(in) {
		return nil, fmt.Errorf("weights for %v inputs follow %d values", matrix.shape[0], in)
	}
	if err := out.check(); err != nil {
		return nil, err
	}
	width, err := l.rowWidth(out)
	if err != nil {
		return nil, err
	}

	// A row of several vectors, such as tokens that are pooled later, takes a layer for each.
	var parts []forward.Value
	row := l.full(x)
	for from := 0; from < x.width; from += in {
		if err := cmp.Or(l.budget.spend(matrix.shape.count(), weightBytes), l.budget.spend(1, layerBytes)); err != nil {
			return nil, err
		}
		parts = append(parts, l.multiply(l.columns(row, from, from+in), matrix))
		if err := l.Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", w.describe(), err)
		}
	}
	return &tensor{elem: x.elem, shape: out, width: width, value: l.join(parts)}, nil
}
