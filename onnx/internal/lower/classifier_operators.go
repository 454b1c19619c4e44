package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

func binarizer(c *call) *tensor {
	x, threshold := c.in[0], float64(c.float("threshold", 0))
	if x.isWhole() {
		return c.compare(graph.IsGreater, x, scalarLike(x, min(max(math.Floor(threshold), -1<<62), 1<<62))).typed(x.elem)
	}
	y := c.each(x, func(x graph.Value) graph.Value { return c.by(graph.Greater, x, threshold) })
	if x.isConstant() {
		return y
	}
	return y.predicting(prediction{role: flags, scores: x, threshold: threshold})
}

// arrayFeatureExtractor picks columns or, after an ArgMax, a class.
func arrayFeatureExtractor(c *call) *tensor {
	x, indices := c.in[0], c.in[1]
	checkIntegers(indices)
	if x.Rank() == 0 {
		panic(fail.Invalid("its input is a scalar"))
	}
	x, indices = x.reshaped(x.Shape.Padded(2)), indices.reshaped(sym.Shape{indices.Shape.Size()})
	y := c.gather(x, x.Rank()-1, indices)
	if !indices.plays(bestIndex) || !x.isConstant() || x.elem.IsFloat() || x.Shape[:x.Rank()-1].Size() != sym.One {
		return y
	}
	return y.predicting(newPrediction(classLabel, indices.prediction.scores, c.classNames(x), indices))
}

// classes returns the labels in whichever of two attributes has them.
func (c *call) classes(asInts, asStrings string) *tensor {
	classes := cmp.Or(c.vector(asInts, ir.KindInts), c.vector(asStrings, ir.KindStrings))
	if classes == nil {
		panic(fail.Invalid("it has no class labels"))
	}
	return classes
}

func zipMap(c *call) *tensor {
	x, classes := c.in[0], c.classes("classlabels_int64s", "classlabels_strings")
	checkFloats(x)
	x = c.materialize(x, graph.Float)
	if x.Rank() > 0 {
		x.Length(x.Rank() - 1)
	}
	return x.predicting(newPrediction(namedScores, x, c.classNames(classes), nil))
}

func linearClassifier(c *call) *tensor {
	c.int("multi_class", 0) // It records how the model was trained.
	classes := c.classes("classlabels_ints", "classlabels_strings")
	if intercepts := c.vector("intercepts", ir.KindFloats); classes.Width == 2 && intercepts != nil && intercepts.Width == 1 {
		panic(fail.Unsupported("ONNX does not define the scores of two classes that share one row of coefficients"))
	}
	raw, scores := c.linear(int64(classes.Width))
	c.moreResults = []*tensor{scores}
	_, position := c.best(raw, 1)
	position = position.reshaped(position.Shape[:position.Rank()-1])
	p := newPrediction(classLabel, raw, c.classNames(classes), position)
	p.shown = scores
	return c.lookup(classes, position).predicting(p)
}
