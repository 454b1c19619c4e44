package forward

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/fastforward/fastforward/dot"
)

func TestBadLayers(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for message, damage := range map[string]func(l []Layer[float32]){
		"layer 1: it takes 5 inputs, but is given 4":                  func(l []Layer[float32]) { l[1].In = 5 },
		"layer 1: it has 7 weights, but 2 outputs of 4 inputs need 8": func(l []Layer[float32]) { l[1].Weights = l[1].Weights[1:] },
		"layer 0: it has 3 biases for 4 outputs":                      func(l []Layer[float32]) { l[0].Bias = l[0].Bias[1:] },
		"layer 0: it has 0 inputs and 4 outputs":                      func(l []Layer[float32]) { l[0].In = 0 },
		"layer 1: it has 4 inputs and -2 outputs":                     func(l []Layer[float32]) { l[1].Out = -2 },
		"layer 1: weight 6 is NaN":                                    func(l []Layer[float32]) { l[1].Weights[6] = nan },
		"layer 0: bias 2 is +Inf":                                     func(l []Layer[float32]) { l[0].Bias[2] = inf },
		"layer 1: clip(2,1) needs a lower bound":                      func(l []Layer[float32]) { l[1].Activation = Clip(2, 1) },
		"layer 0: elu(NaN) needs finite parameters":                   func(l []Layer[float32]) { l[0].Activation = ELU(nan) },
	} {
		layers := seededLayers[float32]([]int{3, 4, 2}, ReLU, Identity)
		damage(layers)
		_, err := New(layers)
		wantMention(t, err, message)
	}
	_, err := New[float32](nil)
	wantMention(t, err, "at least one layer")
	_, err = FromFlat([]int{2}, []float32{}, ReLU, ReLU)
	wantMention(t, err, "at least 2 widths, not 1")
	_, err = FromFlat([]int{2, -1, 3}, []float32{}, ReLU, ReLU)
	wantMention(t, err, "layer 0: it has 2 inputs and -1 outputs")
	_, err = FromFlat([]int{2, 3}, make([]float32, 8), ReLU, ReLU)
	wantMention(t, err, "got 8 weights and biases, but the layers have 9")
}

func TestBadOptions(t *testing.T) {
	layers := seededLayers[float64]([]int{1, 1}, Identity, Identity)
	_, err := New(layers, WithThreads(0))
	wantMention(t, err, "threads is 0")
	for _, p := range []dot.Path{dot.AVX2, dot.AVX512, dot.NEON, 200} {
		if !slices.Contains(dot.Paths(), p) {
			_, err = New(layers, WithPath(p))
			wantMention(t, err, p.String())
		}
	}
}

func TestBadRunLeavesTheOutputAlone(t *testing.T) {
	n := newStack(t, seededLayers[float32]([]int{3, 2}, Identity, Identity))
	memory := slices.Repeat([]float32{7}, 20)
	for _, c := range []struct {
		out, in []float32
		message string
	}{
		{memory[:2], memory[10:14], "the input has 4 elements, which is not a number of rows of 3"},
		{memory[:3], memory[10:16], "the output has 3 elements, but 2 rows of 2 need 4"},
		{memory[:5], memory[10:16], "the output has 5 elements"},
		{memory[:2], nil, "the output has 2 elements, but 0 rows"},
		{memory[:2], memory[1:4], "overlaps"},
		{memory[5:9], memory[:6], "overlaps"},
	} {
		wantMention(t, n.Run(c.out, c.in), c.message)
	}
	wantSameBits(t, "memory", memory, slices.Repeat([]float32{7}, 20))
	if err := n.Run(nil, nil); err != nil {
		t.Errorf("no rows: %v", err)
	}
	if err := n.Run(memory[:2], memory[2:5]); err != nil {
		t.Errorf("neighbouring slices: %v", err)
	}
}

func TestBadGraphs(t *testing.T) {
	type graph = *Graph[float32]
	for message, describe := range map[string]func(g graph, x Value) Value{
		"does not belong":                                     func(g graph, x Value) Value { return g.Combine(Add, x, NewGraph[float32](6).Input()) },
		"a value does not":                                    func(graph, Value) Value { return Value{} },
		"rows of 4 and 6 elements":                            func(g graph, x Value) Value { return g.Combine(Add, x, g.Slice(x, 0, 4)) },
		"6 elements cannot be cut into":                       func(g graph, x Value) Value { return g.Reduce(Sum, x, 4) },
		"groups of 0":                                         func(g graph, x Value) Value { return g.ApplyGroups(Softmax, x, 0) },
		"[2:7] is not a part of a row of 6":                   func(g graph, x Value) Value { return g.Apply(ReLU, g.Slice(x, 2, 7)) },
		"column 6 is outside":                                 func(g graph, x Value) Value { return g.Gather(x, []int{0, 6}) },
		"a row has 0 elements":                                func(g graph, _ Value) Value { return g.Concat() },
		"element 1 of a constant is NaN":                      func(g graph, _ Value) Value { return g.Constant(1, float32(math.NaN())) },
		"epsilon is -1":                                       func(g graph, x Value) Value { return g.Standardize(x, 6, -1) },
		"99 is not an operator":                               func(g graph, x Value) Value { return g.Combine(99, x, x) },
		"99 is not a reduction":                               func(g graph, x Value) Value { return g.Reduce(99, x, 6) },
		"cannot be cut into groups of -":                      func(g graph, x Value) Value { return g.Pool(Sum, x, 6, math.MinInt+1) },
		"cut into groups of " + strconv.Itoa(math.MaxInt/2+2): func(g graph, x Value) Value { return g.Pool(Sum, g.Slice(x, 0, 4), 4, math.MaxInt/2+2) },
		"at least one category":                               func(g graph, x Value) Value { return g.Encode(x, nil, false) },
		"a value is float, but must be text":                  func(g graph, x Value) Value { return g.Encode(x, []string{"a"}, false) },
		"a value is float, but must be int":                   func(g graph, x Value) Value { return g.Combine(Mod, x, x) },
		"cannot be converted to text":                         func(g graph, x Value) Value { return g.Convert(x, Text) },
		`there is no input "y"`:                               func(g graph, _ Value) Value { return g.Field("y") },
		"3 elements do not make 1 rows of 2":                  func(g graph, x Value) Value { return g.Lookup(x, []float32{1, 2, 3}, 2) },
		"are not vectors of 4":                                func(g graph, x Value) Value { return g.Products(x, x, 4) },
		"6 positions cannot each become":                      func(g graph, x Value) Value { return g.OneHot(x, 1<<24) },
		"the best 7 of 6 elements":                            func(g graph, x Value) Value { return g.Concat(g.TopK(x, 7)) },
		"leaky_relu(+Inf) needs finite para":                  func(g graph, x Value) Value { return g.Apply(LeakyReLU(float32(math.Inf(1))), x) },
	} {
		g := NewGraph[float32](6)
		v := describe(g, g.Input())
		_, err := g.Build(v)
		wantMention(t, err, message)
		wantMention(t, g.Err(), message)
		_, err = g.BuildOutputs([]Output{{Value: v}, {Value: v}}) // a second mistake
		wantMention(t, err, message)
	}
}

func TestBadOutputsLeaveTheGraphUsable(t *testing.T) {
	g := NewGraph[float32](2)
	x, classes := g.Input(), []string{"no", "yes"}
	for message, outputs := range map[string][]Output{
		"a row of output has 0 elements": nil,
		`two outputs are named "a"`:      {{Name: "a", Value: x}, {Name: "a", Value: x}},
		`output "b" has classes`:         {{"a", x, classes}, {"b", x, classes}},
		"there are 1 classes":            {{"a", x, classes[:1]}},
	} {
		_, err := g.BuildOutputs(outputs)
		wantMention(t, err, message)
	}
	if _, err := g.Build(x); err != nil {
		t.Error(err)
	}
}

func TestZeroValuesGiveErrors(t *testing.T) {
	layers := seededLayers[float32]([]int{1, 1}, Identity, Identity)
	_, err := New(layers, WithThreads(1), nil)
	wantMention(t, err, "option 1 is nil")

	for _, g := range []*Graph[float32]{nil, {}} {
		_, err = g.Build(g.Concat(g.Dense(g.Input(), layers[0]), g.Constant(1), g.Lookup(g.Integers(0), []float32{1}, 1)))
		wantMention(t, err, "not made by NewGraph")
	}

	for _, n := range []*Network[float32]{nil, {}} {
		_, errWeights := n.Weights()
		_, errLayers := n.Layers()
		_, _, errQuantize := Quantize(n, nil, 1)
		for _, err := range []error{n.Run(nil, nil), n.Run([]float32{0}, []float32{0}), n.RunFields(nil, nil), n.SetWeights(nil), errWeights, errLayers, errQuantize} {
			wantMention(t, err, "neither built nor loaded")
		}
		if n.Operations() != nil || n.Signature().Inputs != nil || n.Inputs()+n.Outputs() != 0 || n.Path() != 0 || n.Label(nil) != "" {
			t.Error("a zero network has contents")
		}
	}
}
