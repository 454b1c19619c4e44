package lower

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// features returns the input of a scikit-learn step, which may be of any numeric type and gives float32.
func (c *call) features() (*tensor, error) {
	x := c.in[0]
	if x.isConstant() || x.rank() == 0 || x.rank() > 2 {
		return nil, errors.New("its input must be a vector or a matrix that depends on the model's input")
	}
	return x.with(x.value).typed(ir.Float32), nil
}

// vector returns a list attribute as a constant, or nil if the node has none.
func (c *call) vector(name string) *tensor {
	values := c.floatList(name)
	if len(values) == 0 {
		return nil
	}
	return floatConstant(ir.Float32, shape{fixed(len(values))}, values...)
}

func scaler(c *call) (*tensor, error) {
	x, err := c.features()
	if err != nil {
		return nil, err
	}
	if x, err = c.adjust(x, forward.Sub, c.vector("offset")); err != nil {
		return nil, err
	}
	return c.adjust(x, forward.Mul, c.vector("scale"))
}

func normalizer(c *call) (*tensor, error) {
	name := c.text("norm", "MAX")
	normalize := map[string]groupFunc{
		"MAX": dividedBy(largest), "L1": keepingOrder(dividedBy(l1Norm)), "L2": keepingOrder(dividedBy(l2Norm)),
	}[name]
	if normalize == nil {
		return nil, fmt.Errorf("norm=%.80q is unknown", name)
	}
	x, err := c.features()
	if err != nil {
		return nil, err
	}
	return c.along(x, []int{x.rank() - 1}, normalize)
}

func binarizer(c *call) (*tensor, error) {
	x, threshold := c.in[0], float64(c.float("threshold", 0))
	y, err := c.each(func(x forward.Value) forward.Value { return c.by(forward.Greater, x, threshold) })
	if err != nil {
		return nil, err
	}
	return y.predicting(prediction{role: flags, scores: x, threshold: threshold}), nil
}

// arrayFeatureExtractor picks columns or, after an ArgMax, a class.
func arrayFeatureExtractor(c *call) (*tensor, error) {
	x, indices := c.in[0], c.in[1]
	if x.rank() == 0 {
		return nil, errors.New("its input is a scalar")
	}
	if x.rank() == 1 {
		x = x.reshaped(x.shape.padded(2))
	}
	indices = indices.reshaped(shape{indices.shape.size()})
	if !indices.plays(bestIndex) || x.shape[:x.rank()-1].size() != one {
		return c.gather(x, x.rank()-1, indices)
	}
	classes, err := classNames(x)
	if err != nil {
		return nil, err
	}
	scores := indices.prediction.scores
	label := indices.reshaped(x.shape.replaced(x.rank()-1, indices.shape...)).typed(x.elem)
	return label.predicting(prediction{role: classLabel, scores: scores, classes: classes}), checkClasses(classes, scores)
}

func zipMap(c *call) (*tensor, error) {
	x, classes := c.in[0], c.classes("classlabels_int64s", "classlabels_strings")
	if x.isConstant() {
		return nil, errors.New("its input is constant")
	}
	if _, err := x.block(max(x.rank()-1, 0)); err != nil {
		return nil, err
	}
	return x.predicting(prediction{role: namedScores, scores: x, classes: classes}), checkClasses(classes, x)
}

// linear is what LinearRegressor and LinearClassifier share.
func (c *call) linear(outputs int64) (*tensor, error) {
	x, err := c.features()
	if err != nil {
		return nil, err
	}
	w := c.vector("coefficients")
	if w == nil || outputs < 1 || w.shape[0].n%outputs != 0 {
		return nil, fmt.Errorf("its coefficients do not make %d outputs", outputs)
	}
	w.shape, w.transposed = shape{{n: w.shape[0].n / outputs}, {n: outputs}}, true
	y, err := c.dense(x.reshaped(x.shape.padded(2)), w)
	if err != nil {
		return nil, err
	}
	if y, err = c.adjust(y, forward.Add, c.vector("intercepts")); err != nil {
		return nil, err
	}
	switch transform := c.text("post_transform", "NONE"); transform {
	case "NONE":
		return y, nil
	case "LOGISTIC":
		return y.with(c.Apply(forward.Sigmoid, y.value)), nil
	case "SOFTMAX":
		return y.with(c.ApplyGroups(forward.Softmax, y.value, int(outputs))), nil
	default:
		return nil, fmt.Errorf("post_transform=%.80q is not supported", transform)
	}
}

func linearRegressor(c *call) (*tensor, error) { return c.linear(c.int("targets", 1)) }

func linearClassifier(c *call) (*tensor, error) {
	c.int("multi_class", 0) // It records how the model was trained.
	classes := c.classes("classlabels_ints", "classlabels_strings")
	scores, err := c.linear(int64(len(classes)))
	if err != nil {
		return nil, err
	}
	c.moreResults = []*tensor{scores}
	label := &tensor{elem: ir.Int64, shape: scores.shape[:1], width: 1, value: indexOfLargest(false)(c.lowerer, scores.value, len(classes))}
	if c.find("classlabels_strings", ir.KindStrings) != nil {
		label.elem = ir.String
	}
	return label.predicting(prediction{role: classLabel, scores: scores, classes: classes}), checkClasses(classes, scores)
}
