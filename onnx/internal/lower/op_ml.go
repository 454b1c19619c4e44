package lower

import (
	"math"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// features returns the input of a scikit-learn step, which may be of any numeric type and gives float32.
func (c *call) features() *tensor {
	x := c.in[0]
	if x.Rank() == 0 {
		panic(fail.Invalid("its input is a scalar"))
	}
	if x.isWhole() {
		return c.convert(x, ir.Float32)
	}
	return c.with(x.typed(ir.Float32), c.materialize(x, graph.Float).value)
}

func scaler(c *call) *tensor {
	x := c.adjust(c.features(), graph.Sub, c.vector("offset", ir.KindFloats).as(graph.Fixed))
	return c.adjust(x, graph.Mul, c.vector("scale", ir.KindFloats).as(graph.Fixed))
}

func normalizer(c *call) *tensor {
	norm := choice(c.attributes, "norm", "MAX", map[string]reducer{"MAX": plainly(graph.Largest), "L1": l1Norm, "L2": l2Norm})
	x := c.features()
	y := c.dividedBy(norm, x, x.Rank()-1)
	if c.text("norm", "MAX") != "MAX" && x.Length(x.Rank()-1) == x.Width {
		c.rankedLike.keepsOrder(y.value, x.value)
	}
	return y
}

func imputer(c *call) *tensor {
	x := c.in[0]
	floats, ints := c.vector("imputed_value_floats", ir.KindFloats), c.vector("imputed_value_int64s", ir.KindInts)
	gap, fill := scalarLike(x, float64(c.anyFloat("replaced_value_float", 0))), floats
	if n := c.int("replaced_value_int64", 0); x.isWhole() {
		gap, fill = intConstant(nil, sym.Int{N: n}), ints
	}
	if fill == nil {
		panic(fail.Invalid("it has no values to put into %v", x.elem))
	}
	sym.CheckFits(fill.Shape, x.Shape)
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
		panic(fail.Invalid("it has %d widths for %d inputs", len(widths), len(c.in)))
	}
	var parts []*tensor
	for i, x := range c.in {
		x = c.convert(x, ir.Float32)
		x = x.reshaped(x.Shape.Padded(2).Merged(1))
		wanted := sym.FixedShape(widths[i : i+1]).Checked().Count()
		have := min(x.Length(1), wanted)
		zeros := x.Shape.Replaced(1, sym.Fixed(wanted-have)).Checked()
		parts = append(parts, c.part(x, 1, 0, have), c.filled(scalarLike(x, 0), zeros))
	}
	return c.concat(1, parts...)
}

// linear is what LinearRegressor and LinearClassifier share. It returns the scores before and after their transform.
func (c *call) linear(outputs int64) (raw, transformed *tensor) {
	x, w := c.features(), c.vector("coefficients", ir.KindFloats)
	if w == nil || outputs < 1 || int64(w.Width)%outputs != 0 {
		panic(fail.Invalid("its coefficients do not make %d outputs", outputs))
	}
	w = w.reshaped(sym.Shape{{N: outputs}, {N: int64(w.Width) / outputs}})
	raw = c.product(x.reshaped(x.Shape.Padded(2)), w, false, true)
	raw = c.adjust(raw, graph.Add, c.vector("intercepts", ir.KindFloats).as(graph.Trained))
	transform := choice(c.attributes, "post_transform", "NONE", map[string]string{"NONE": "identity", "LOGISTIC": "sigmoid", "SOFTMAX": "softmax"})
	transformed = c.with(raw, c.Apply(graph.Named(transform), c.row(raw, graph.Float), int(outputs)))
	if raw.Width == int(outputs) {
		c.rankedLike.keepsOrder(transformed.value, raw.value)
	}
	return raw, transformed
}

func linearRegressor(c *call) *tensor {
	_, y := c.linear(c.int("targets", 1))
	return y
}
