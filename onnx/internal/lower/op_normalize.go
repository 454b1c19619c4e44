package lower

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// softmax covered the axes from 1 on until opset 13, and covers only the last since.
func softmax(f forward.Activation) lowerFunc {
	return func(c *call) (*tensor, error) {
		x := c.in[0]
		usual := int64(-1)
		if c.opset < 13 {
			usual = 1
		}
		axis, err := x.shape.axis(c.int("axis", usual))
		if err != nil {
			return nil, err
		}
		axes := []int{axis}
		if c.opset < 13 {
			axes = x.shape.axesFrom(axis)
		}
		// Having changed unseen once, it is trusted only where both definitions agree.
		if c.opset > newestOpset && x.rank() > 2 && (axis != x.rank()-1 || c.find("axis", ir.KindInt) == nil) {
			return nil, fmt.Errorf("its axis is not certain in opset %d: export the model with opset %d or lower", c.opset, newestOpset)
		}
		return c.along(x, axes, keepingOrder(func(l *lowerer, x forward.Value, group int) forward.Value {
			return l.ApplyGroups(f, x, group)
		}))
	}
}

func (c *call) epsilon() float64 { return float64(c.float("epsilon", 1e-5)) }

// checkStashType reads the precision of the statistics, which are computed in that of the network.
func (c *call) checkStashType() error {
	if stash := c.int("stash_type", 1); stash != int64(ir.Type(stash)) || !ir.Type(stash).IsFloat() {
		return fmt.Errorf("stash_type=%d is not a floating-point type", stash)
	}
	return nil
}

func standardized(epsilon float64) groupFunc {
	return func(l *lowerer, x forward.Value, group int) forward.Value { return l.standardize(x, group, epsilon) }
}

// scaleAndShift returns x·scale + shift.
func (l *lowerer) scaleAndShift(x, scale, shift *tensor) (*tensor, error) {
	x, err := l.adjust(x, forward.Mul, scale)
	if err != nil {
		return nil, err
	}
	return l.adjust(x, forward.Add, shift)
}

// normalizeLayer applies f to the axes from the node's axis on, then its scale and bias.
func (c *call) normalizeLayer(f groupFunc) (*tensor, error) {
	x := c.in[0]
	axis, err := x.shape.axis(c.int("axis", -1))
	if err := cmp.Or(err, c.checkStashType()); err != nil {
		return nil, err
	}
	if x, err = c.along(x, x.shape.axesFrom(axis), f); err != nil {
		return nil, err
	}
	return c.scaleAndShift(x, c.in[1], c.optional(2))
}

func layerNorm(c *call) (*tensor, error) { return c.normalizeLayer(standardized(c.epsilon())) }

func rmsNorm(c *call) (*tensor, error) {
	return c.normalizeLayer(func(l *lowerer, x forward.Value, group int) forward.Value {
		meanSquare := l.by(forward.Add, average(l, l.square(x), group), c.epsilon())
		return l.Combine(forward.Div, x, l.Apply(forward.Sqrt, meanSquare))
	})
}

// perChannel returns the node's inputs after the first, shaped to broadcast along axis 1 of the first.
func (c *call) perChannel() ([]*tensor, error) {
	x := c.in[0]
	channels := shape{one}
	if x.rank() > 1 {
		channels = slices.Repeat(channels, x.rank()-1)
		channels[0] = x.shape[1]
	}
	var parameters []*tensor
	for _, t := range c.in[1:] {
		if !slices.Equal(t.shape, channels[:1]) {
			return nil, fmt.Errorf("a parameter of shape %v does not fit %v channels", t.shape, channels[0])
		}
		parameters = append(parameters, t.reshaped(channels))
	}
	return parameters, nil
}

func instanceNorm(c *call) (*tensor, error) {
	x := c.in[0]
	if x.rank() < 3 {
		return nil, fmt.Errorf("shape %v has no axis after the channels", x.shape)
	}
	parameters, err := c.perChannel()
	if err != nil {
		return nil, err
	}
	if x, err = c.along(x, x.shape.axesFrom(2), standardized(c.epsilon())); err != nil {
		return nil, err
	}
	return c.scaleAndShift(x, parameters[0], parameters[1])
}

// groupNorm is that of opset 21. ONNX has withdrawn the earlier one, which scaled whole groups.
func groupNorm(c *call) (*tensor, error) {
	x, groups := c.in[0], integer{n: c.requiredInt("num_groups")}
	parameters, err := c.perChannel()
	if err := cmp.Or(err, c.checkStashType()); err != nil {
		return nil, err
	}
	if _, divides := parameters[0].shape.size().over(groups); x.rank() < 2 || groups.n < 1 || !divides {
		return nil, fmt.Errorf("shape %v has no %v groups of channels", x.shape, groups)
	}
	size, _ := x.shape[1:].size().over(groups)
	y, err := c.along(x.reshaped(shape{x.shape[0], groups, size}), []int{2}, standardized(c.epsilon()))
	if err != nil {
		return nil, err
	}
	return c.scaleAndShift(y.reshaped(x.shape), parameters[0], parameters[1])
}

// batchNorm subtracts the mean first: merged into the bias, a large one would cancel the digits that matter.
func batchNorm(c *call) (*tensor, error) {
	c.float("momentum", 0) // It acts only in training.
	// Before opset 14, asking for the statistics is what selects training.
	if c.opset >= 14 && c.flag("training_mode", false) || c.results > 1 {
		return nil, errors.New("in training mode it would mix rows: call model.eval() before exporting")
	}
	parameters, err := c.perChannel()
	if err != nil {
		return nil, err
	}
	scale, bias, mean, variance := parameters[0], parameters[1], parameters[2], parameters[3]
	factors, err := c.numbers(scale)
	if err != nil {
		return nil, err
	}
	variances, err := c.numbers(variance)
	if err := cmp.Or(err, checkFloats(parameters...), scale.checkFinite(), variance.checkFinite()); err != nil {
		return nil, err
	}
	epsilon := c.epsilon()
	for i, v := range variances {
		if v+epsilon <= 0 {
			return nil, fmt.Errorf("%s holds a variance of %g", variance.describe(), v)
		}
		factors[i] /= math.Sqrt(v + epsilon)
	}
	x, err := c.adjust(c.in[0], forward.Sub, mean)
	if err != nil {
		return nil, err
	}
	return c.scaleAndShift(x, floatConstant(ir.Float64, scale.shape, factors...), bias)
}

// dividedBy divides each group by its norm, and leaves it as it is if that is 0.
func dividedBy(norm groupFunc) groupFunc {
	return func(l *lowerer, x forward.Value, group int) forward.Value {
		size := norm(l, x, group)
		return l.Combine(forward.Div, x, l.Select(size, size, l.constant(1)))
	}
}

func lpNorm(c *call) (*tensor, error) {
	p := c.int("p", 2)
	norm := map[int64]groupFunc{1: l1Norm, 2: l2Norm}[p]
	if norm == nil {
		return nil, fmt.Errorf("p=%d is neither 1 nor 2", p)
	}
	axis, err := c.in[0].shape.axis(c.int("axis", -1))
	if err != nil {
		return nil, err
	}
	return c.along(c.in[0], []int{axis}, dividedBy(norm))
}
