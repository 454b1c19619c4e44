package lower

import (
	"math"
	"regexp"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
	"github.com/fastforward/fastforward/onnx/internal/upgrade"
)

func softmax(name string) operator {
	return function(func(c *call) *tensor {
		x, axis := c.in[0], c.axis(-1)
		// Opset 13 changed the meaning of the axis, with no sign of it in a node. An
		// opset that is not known yet could do so again, except where the two agree.
		if opset := c.model.Opsets[""]; opset > upgrade.Newest && x.Rank() > 2 && (axis != x.Rank()-1 || c.find("axis", ir.KindInt) == nil) {
			panic(fail.Unsupported("its axis is not certain in opset %d: export the model with opset %d or lower", opset, upgrade.Newest))
		}
		return c.softmax(graph.Named(name), x, axis)
	})
}

// softmax applies f, which is the softmax or its logarithm, along an axis.
func (l *lowerer) softmax(f graph.Activation, x *tensor, axis int) *tensor {
	checkFloats(x)
	switch {
	case !x.isOpen(axis):
		return l.inGroups(x, []int{axis}, func(x graph.Value, group int) graph.Value {
			y := l.Apply(f, x, group)
			if group == x.Width() {
				l.rankedLike.keepsOrder(y, x)
			}
			return y
		})
	case x.Shape[axis].Axis() != 0 && f == graph.Softmax:
		v := l.eachStep(x, graph.Float)
		if sites := x.Sites(); sites[len(sites)-1].Dim != axis { // The graph's node works along the second of two open axes.
			return l.with(x, l.Swap(l.SoftmaxSteps(l.Swap(v))))
		}
		return l.with(x, l.SoftmaxSteps(v))
	}
	x = l.arithmetic(graph.Sub, x, l.reduce(graph.Largest, x, []int{axis}))
	terms := l.activate(x, graph.Named("exp"))
	if f != graph.Softmax {
		return l.arithmetic(graph.Sub, x, logSum(l, terms, []int{axis}))
	}
	return l.arithmetic(graph.Div, terms, l.reduce(graph.Sum, terms, []int{axis}))
}

// overRootMeanSquare divides x by its root mean square along some axes, of which some are open.
func (l *lowerer) overRootMeanSquare(x *tensor, axes []int, epsilon float64) *tensor {
	meanSquare := l.arithmetic(graph.Add, l.reduce(graph.Mean, l.square(x), axes), scalarLike(x, epsilon))
	return l.arithmetic(graph.Div, x, l.activate(meanSquare, graph.Named("sqrt")))
}

func (c *call) epsilon() float64 { return float64(c.float("epsilon", 1e-5)) }

// checkStashType reads the precision of the statistics, which are computed in that of the network.
func (c *call) checkStashType() {
	if stash := c.elementType("stash_type", ir.Float32); !stash.IsFloat() {
		panic(fail.Invalid("stash_type=%d is not a floating-point type", stash))
	}
}

func (c *call) standardized(x *tensor, firstAxis int, epsilon float64) *tensor {
	if epsilon < 0 {
		panic(fail.Invalid("epsilon is %g", epsilon))
	}
	axes := x.Shape.AxesFrom(firstAxis)
	if x.isOpen(axes...) {
		for range 2 { // as the kernel does, to remove the rounding error of the first mean
			x = c.arithmetic(graph.Sub, x, c.reduce(graph.Mean, x, axes))
		}
		return c.overRootMeanSquare(x, axes, epsilon)
	}
	return c.inGroups(x, axes, func(x graph.Value, group int) graph.Value { return c.standardize(x, group, epsilon) })
}

// scaleAndShift returns x·scale + shift.
func (l *lowerer) scaleAndShift(x, scale, shift *tensor) *tensor {
	return l.adjust(l.adjust(x, graph.Mul, scale.learned(1)), graph.Add, shift.learned(0))
}

// learned marks a scale or a shift as trained, unless it is known to be fixed or is a placeholder.
func (t *tensor) learned(neutral float64) *tensor {
	if t != nil && (t.role == graph.Fixed || t.isPlaceholder(neutral)) {
		return t.as(graph.Fixed)
	}
	return t.as(graph.Trained)
}

// foldedName matches what PyTorch's exporters call the initializers that are not a module's parameters.
var foldedName = regexp.MustCompile(`^(val_\d+|onnx::.*)$`)

// isPlaceholder reports whether t is the ones or zeros that an exporter supplies for a normalisation without parameters.
func (t *tensor) isPlaceholder(neutral float64) bool {
	if !t.isConstant() || !t.elem.IsFloat() || t.stored.origin == initializer && !foldedName.MatchString(t.stored.name) {
		return false
	}
	for i := range t.Width {
		if t.number(i) != neutral {
			return false
		}
	}
	return true
}

func layerNorm(c *call) *tensor {
	c.checkStashType()
	return c.scaleAndShift(c.standardized(c.in[0], c.axis(-1), c.epsilon()), c.in[1], c.optional(2))
}

func rmsNorm(c *call) *tensor {
	c.checkStashType()
	x, epsilon := c.in[0], c.epsilon()
	axes := x.Shape.AxesFrom(c.axis(-1))
	if x.isOpen(axes...) {
		return c.scaleAndShift(c.overRootMeanSquare(x, axes, epsilon), c.in[1], nil)
	}
	x = c.inGroups(x, axes, func(x graph.Value, group int) graph.Value {
		meanSquare := c.Reduce(graph.Mean, c.Combine(graph.Mul, x, x), group, 1)
		return c.Combine(graph.Div, x, c.apply(graph.Named("sqrt"), c.by(graph.Add, meanSquare, epsilon)))
	})
	return c.scaleAndShift(x, c.in[1], nil)
}

// perChannel returns the node's inputs after the first, shaped to broadcast along axis 1 of the first.
func (c *call) perChannel() []*tensor {
	x := c.in[0]
	channels := sym.Ones(max(x.Rank()-1, 1))
	if x.Rank() > 1 {
		channels[0] = x.Shape[1]
	}
	var parameters []*tensor
	for _, t := range c.in[1:] {
		if !slices.Equal(t.Shape, channels[:1]) {
			panic(fail.Invalid("a parameter of shape %v does not fit %v channels", t.Shape, channels[0]))
		}
		parameters = append(parameters, t.reshaped(channels))
	}
	return parameters
}

func instanceNorm(c *call) *tensor {
	if x := c.in[0]; x.Rank() < 3 {
		panic(fail.Invalid("shape %v has no axis after the channels", x.Shape))
	}
	parameters := c.perChannel()
	return c.scaleAndShift(c.standardized(c.in[0], 2, c.epsilon()), parameters[0], parameters[1])
}

func groupNorm(c *call) *tensor {
	c.checkStashType()
	x, groups, parameters := c.in[0], sym.Int{N: c.requiredInt("num_groups")}, c.perChannel()
	if _, divides := parameters[0].Shape.Size().Over(groups); x.Rank() < 2 || groups.N < 1 || !divides {
		panic(fail.Invalid("shape %v has no %v groups of channels", x.Shape, groups))
	}
	size, _ := x.Shape[1:].Size().Over(groups)
	y := c.standardized(x.reshaped(sym.Shape{x.Shape[0], groups, size}), 2, c.epsilon())
	return c.scaleAndShift(y.reshaped(x.Shape), parameters[0], parameters[1])
}

// batchNorm subtracts the mean first: merged into the bias, a large one would cancel the digits that matter.
func batchNorm(c *call) *tensor {
	c.float("momentum", 0) // It acts only in training.
	// Before opset 14, asking for the statistics is what selects training.
	if c.flag("training_mode", false) || c.results() > 1 {
		panic(fail.Unsupported("in training mode it would mix rows: call model.eval() before exporting"))
	}
	parameters := c.perChannel()
	checkFloats(parameters...)
	scale, bias, mean, variance := parameters[0], parameters[1], parameters[2], parameters[3]
	if !allConstant(scale, variance) || scale.HasRows() || variance.HasRows() {
		// tf2onnx spells a LayerNorm with the rows for channels, and computes their statistics.
		deviation := c.activate(c.arithmetic(graph.Add, variance, scalarLike(variance, c.epsilon())), graph.Named("sqrt"))
		y := c.adjust(c.adjust(c.in[0], graph.Sub, mean), graph.Div, deviation)
		return c.adjust(c.adjust(y, graph.Mul, scale), graph.Add, bias)
	}
	factors, epsilon := c.numbers(scale), c.epsilon()
	variances := c.numbers(variance)
	variance.checkFinite()
	for i, v := range variances {
		if v+epsilon <= 0 {
			panic(fail.Invalid("%s holds a variance of %g", variance.describe(), v))
		}
		factors[i] /= math.Sqrt(v + epsilon)
	}
	return c.scaleAndShift(c.adjust(c.in[0], graph.Sub, mean.as(graph.Fixed)), scale.withNumbers(factors).as(scale.learned(1).role), bias)
}

// dividedBy divides x by its norm along an axis, and leaves it as it is where that is 0.
func (l *lowerer) dividedBy(norm reducer, x *tensor, axis int) *tensor {
	l.checkNotBatch(x, axis)
	size := l.each(norm(l, x, []int{axis}), func(size graph.Value) graph.Value { return l.Select(size, size, l.literal(1)) })
	return l.arithmetic(graph.Div, x, size)
}

func lpNorm(c *call) *tensor {
	p := c.int("p", 2)
	norm := map[int64]reducer{1: l1Norm, 2: l2Norm}[p]
	if norm == nil {
		panic(fail.Invalid("p=%d is neither 1 nor 2", p))
	}
	return c.dividedBy(norm, c.in[0], c.axis(-1))
}
