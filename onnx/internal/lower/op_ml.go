package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// features returns the input of a scikit-learn step, which may be of any numeric type and gives float32.
func (c *call) features() *tensor {
	x := c.in[0]
	if x.rank() == 0 {
		panic(invalid("its input is a scalar"))
	}
	if x.isWhole() {
		return c.convert(x, ir.Float32)
	}
	return c.with(x.typed(ir.Float32), c.held(x, graph.Float).value)
}

func scaler(c *call) *tensor {
	x := c.adjust(c.features(), graph.Sub, c.vector("offset", ir.KindFloats).as(graph.Fixed))
	return c.adjust(x, graph.Mul, c.vector("scale", ir.KindFloats).as(graph.Fixed))
}

func normalizer(c *call) *tensor {
	norm := choice(c.attributes, "norm", "MAX", map[string]reducer{"MAX": plainly(graph.Largest), "L1": l1Norm, "L2": l2Norm})
	x := c.features()
	y := c.dividedBy(norm, x, x.rank()-1)
	if c.text("norm", "MAX") != "MAX" && x.length(x.rank()-1) == x.width {
		c.keepsOrder(y.value, x.value)
	}
	return y
}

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

func imputer(c *call) *tensor {
	x := c.in[0]
	floats, ints := c.vector("imputed_value_floats", ir.KindFloats), c.vector("imputed_value_int64s", ir.KindInts)
	gap, fill := scalarLike(x, float64(c.anyFloat("replaced_value_float", 0))), floats
	if n := c.int("replaced_value_int64", 0); x.isWhole() {
		gap, fill = intConstant(nil, integer{n: n}), ints
	}
	if fill == nil {
		panic(invalid("it has no values to put into %v", x.elem))
	}
	checkFits(fill.shape, x.shape)
	if fill = fill.typed(x.elem); fill.isFinite() {
		fill = fill.as(graph.Fixed)
	}
	if math.IsNaN(gap.number(0)) {
		return c.where(c.compare(graph.IsEqual, x, x), x, fill)
	}
	return c.where(c.compare(graph.IsEqual, x, gap), fill, x)
}

// featureVectorizer cuts or pads each input to its stated width, and joins them.
func featureVectorizer(c *call) *tensor {
	widths := c.intList("inputdimensions")
	if len(widths) != len(c.in) {
		panic(invalid("it has %d widths for %d inputs", len(widths), len(c.in)))
	}
	var parts []*tensor
	for i, x := range c.in {
		x = c.convert(x, ir.Float32)
		x = x.reshaped(x.shape.padded(2).merged(1))
		wanted := fixedShape(widths[i : i+1]).checked().count()
		have := min(x.length(1), wanted)
		zeros := x.shape.replaced(1, fixed(wanted-have)).checked()
		parts = append(parts, c.part(x, 1, 0, have), c.filled(scalarLike(x, 0), zeros))
	}
	return c.concat(1, parts...)
}

// arrayFeatureExtractor picks columns or, after an ArgMax, a class.
func arrayFeatureExtractor(c *call) *tensor {
	x, indices := c.in[0], c.in[1]
	checkIntegers(indices)
	if x.rank() == 0 {
		panic(invalid("its input is a scalar"))
	}
	x, indices = x.reshaped(x.shape.padded(2)), indices.reshaped(shape{indices.shape.size()})
	y := c.gather(x, x.rank()-1, indices)
	if !indices.plays(bestIndex) || !x.isConstant() || x.elem.IsFloat() || x.shape[:x.rank()-1].size() != one {
		return y
	}
	return y.predicting(newPrediction(classLabel, indices.prediction.scores, c.classNames(x), indices))
}

// classes returns the labels in whichever of two attributes has them.
func (c *call) classes(asInts, asStrings string) *tensor {
	classes := cmp.Or(c.vector(asInts, ir.KindInts), c.vector(asStrings, ir.KindStrings))
	if classes == nil {
		panic(invalid("it has no class labels"))
	}
	return classes
}

func zipMap(c *call) *tensor {
	x, classes := c.in[0], c.classes("classlabels_int64s", "classlabels_strings")
	checkFloats(x)
	x = c.held(x, graph.Float)
	if x.rank() > 0 {
		x.length(x.rank() - 1)
	}
	return x.predicting(newPrediction(namedScores, x, c.classNames(classes), nil))
}

// linear is what LinearRegressor and LinearClassifier share. It returns the scores before and after their transform.
func (c *call) linear(outputs int64) (raw, transformed *tensor) {
	x, w := c.features(), c.vector("coefficients", ir.KindFloats)
	if w == nil || outputs < 1 || int64(w.width)%outputs != 0 {
		panic(invalid("its coefficients do not make %d outputs", outputs))
	}
	w = w.reshaped(shape{{n: outputs}, {n: int64(w.width) / outputs}})
	raw = c.product(x.reshaped(x.shape.padded(2)), w, false, true)
	raw = c.adjust(raw, graph.Add, c.vector("intercepts", ir.KindFloats).as(graph.Trained))
	transform := choice(c.attributes, "post_transform", "NONE", map[string]string{"NONE": "identity", "LOGISTIC": "sigmoid", "SOFTMAX": "softmax"})
	transformed = c.with(raw, c.Apply(graph.Named(transform), c.row(raw, graph.Float), int(outputs)))
	if raw.width == int(outputs) {
		c.keepsOrder(transformed.value, raw.value)
	}
	return raw, transformed
}

func linearRegressor(c *call) *tensor {
	_, y := c.linear(c.int("targets", 1))
	return y
}

func linearClassifier(c *call) *tensor {
	c.int("multi_class", 0) // It records how the model was trained.
	classes := c.classes("classlabels_ints", "classlabels_strings")
	if intercepts := c.vector("intercepts", ir.KindFloats); classes.width == 2 && intercepts != nil && intercepts.width == 1 {
		panic(unsupported("ONNX does not define the scores of two classes that share one row of coefficients"))
	}
	raw, scores := c.linear(int64(classes.width))
	c.moreResults = []*tensor{scores}
	_, position := c.best(raw, 1)
	position = position.reshaped(position.shape[:position.rank()-1])
	p := newPrediction(classLabel, raw, c.classNames(classes), position)
	p.shown = scores
	return c.lookup(classes, position).predicting(p)
}
