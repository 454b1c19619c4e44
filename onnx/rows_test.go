package onnx

import (
	"testing"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func TestRows(t *testing.T) {
	summed := func(input ...int64) *sketch { return model(20, input...).floats("w", dims{2, 1}, 1, 1) }
	checkComputations(t, []computation{
		{"an empty input", model(20, batch, 2).input("e", ir.Float32, batch, 0).op("y = Concat e x", axis(1)), row{1, 2}, row{1, 2}},
		{"a batch written as 0", model(20, 0, 2).op("y = Neg x"), row{1, 2}, row{-1, -2}},
		{"fixed batch", summed(5, 2).op("y = MatMul x w"), row{1, 2}, row{3}},
		{"vector", summed(2).op("y = MatMul x w"), row{1, 2}, row{3}},
		{"vector of any length", model(20, batch).op("y = Neg x"), row{1}, row{-1}},
		{"fixed steps", summed(1, 4, 2).op("y = MatMul x w"), row{1, 2}, row{3}},
		{"any number of steps", summed(batch, batch, 2).op("y = MatMul x w"), row{1, 2}, row{3}},
		{"final reshape", summed(batch, 4, 2).op("h = MatMul x w").op("y = Flatten h"), row{1, 2}, row{3}},
		{"flattened image", summed(batch, 1, 2, 1).op("f = Flatten x").op("y = MatMul f w"), row{1, 2}, row{3}},
		{"a constant for each step", model(20, batch, 2, 1).floats("p", dims{2, 1}, 10, 20).op("y = Add x p"), row{1, 2}, row{11, 22}},
		{"a constant spelled out for the batch", model(20, 2, 2).floats("p", dims{2, 2}, 10, 20, 10, 20).op("y = Add x p"), row{1, 2}, row{11, 22}},
		{"a constant that is the same at each step", model(20, batch, 2, 1).floats("p", dims{2, 1}, 10, 10).op("y = Add x p"), row{1, 2}, row{11, 12}},
		{"zeros for each row but not each step", model(20, batch, 2, 1).op("n = Shape x", ir.Int("end", 1)).op("z = ConstantOfShape n").returning("x", "z"), row{1, 2}, row{1, 2, 0}},
		{"features transposed first and back", model(20, batch, 2, 2).op("t = Transpose x", ir.Ints("perm", 2, 0, 1)).op("y = Transpose t", ir.Ints("perm", 1, 2, 0)),
			row{1, 2, 3, 4}, row{1, 2, 3, 4}},
		{"steps transposed last", model(20, 1, 2, 2).op("s = Squeeze x").op("y = Transpose s"), row{1, 2, 3, 4}, row{1, 3, 2, 4}},
		{"a constant output", model(20, 1, 1).floats("p", dims{1, 2}, 10, 20).returning("x", "p"), row{1}, row{1, 10, 20}},
		{"one number per row", model(20, batch, 2).input("t", ir.Float32, batch).ints("last", 1).op("u = Unsqueeze t last").op("y = Mul x u"),
			row{1, 2, 3}, row{3, 6}},
		{"a column vector", model(20, 2, 1).vector("w", 1, 10).op("y = MatMul w x"), row{1, 2}, row{21}},
		{"an image without a batch", summed(2, 1).ints("flat", -1).op("f = Reshape x flat").op("y = MatMul f w"), row{1, 2}, row{3}},
		{"features left open", summed(batch, batch).op("y = MatMul x w"), row{1, 2}, row{3}},
		{"features settled by a mean", model(20, batch, batch).floats("mean", dims{1, 2}, 1, 2).op("y = Sub x mean"), row{5, 5}, row{4, 3}},
		{"features settled by a scaler", model(20, batch, batch).op("y = ml.Scaler x", floatList("scale", 1, 2)), row{5, 5}, row{5, 10}},
		{"features settled by a regressor", model(20, batch, batch).op("y = ml.LinearRegressor x", floatList("coefficients", 1, 2)), row{5, 5}, row{15}},
		{"features settled by BatchNorm", model(20, batch, batch).vector("v", 1, 4).op("y = BatchNormalization x v v v v", ir.Float("epsilon", 0)), row{3, 8}, row{3, 12}},
		{"features settled later", summed(batch, batch).scalar("k", 2).op("s = Div x k").op("r = Relu s").op("y = MatMul r w"), row{2, 4}, row{3}},
		{"a state for each layer", model(20, 1, 2).input("h", ir.Float32, 2, 1, 2).index("first", 0).index("second", 1).
			op("a = Gather h first").op("b = Gather h second").op("s = Add x a").op("y = Mul s b"), row{1, 2, 3, 4, 5, 6}, row{20, 36}},
		{"states of different depths", model(20, 2, 1, 1).input("h", ir.Float32, 3, 1, 1).op("y = Concat h x", axis(0)), row{1, 2, 3, 4, 5}, row{3, 4, 5, 1, 2}},
		{"a constant output for each step", model(20, 1, 3, 2).vector("p", 10, 20).op("s = Shape x").op("e = Expand p s").returning("x", "e"), row{1, 2}, row{1, 2, 10, 20}},
		{"a constant output with the steps last", model(20, 1, 2, 1).floats("p", dims{3, 2}, 7, 7, 7, 7, 7, 7).returning("x", "p"), row{1, 2}, row{1, 2, 7, 7, 7, 7, 7, 7}},
		{"a constant output that differs by step", model(20, 1, 2, 1).floats("p", dims{1, 2, 1}, 10, 20).returning("x", "p"), row{1, 2}, row{1, 2, 10, 20}},
		{"a constant output with the steps flattened", model(20, batch, 2, 1).floats("p", dims{1, 2}, 10, 10).returning("x", "p"), row{1, 2}, row{1, 2, 10, 10}},
		{"no shape", summed().op("y = MatMul x w"), row{1, 2}, row{3}},
		{"traced for one row", summed(batch, 2).ints("s", 1, 2).op("r = Reshape x s").op("y = MatMul r w"), row{1, 2}, row{3}},
		{"the mean of everything in one row", model(20, 1, 2).op("m = ReduceMean x").op("y = Sub x m"), row{1, 3}, row{-1, 1}},
		{"a shared input", model(20, batch, 2).input("u", ir.Float32, 1, 2).op("y = Mul x u"), row{1, 2, 3, 4}, row{3, 8}},
		{"a shared input in a fixed batch", model(20, 3, 1).input("u", ir.Float32, 1, 2).ints("s", 3, 2).op("e = Expand u s").op("y = Concat e x", axis(1)),
			row{1, 2, 3}, row{2, 3, 1}},
		{"stacked before the batch", model(20, batch, 2).ints("first", 0).op("n = Neg x").op("a = Unsqueeze x first").op("b = Unsqueeze n first").
			op("s = Concat a b", axis(0)).op("y = ReduceMax s first", ir.Int("keepdims", 0)), row{1, -2}, row{1, 2}},
		{"two batches through one layer", summed(batch, 2).ints("s", 2, -1).op("n = Neg x").op("both = Concat x n", axis(0)).op("h = MatMul both w").
			op("r = Reshape h s").op("y = Transpose r"), row{1, 2}, row{3, -3}},
		{"a shape that passes through floats", model(9, batch, 2, 1).vector("rest", -1).op("s = Shape x").op("f = Cast s", to(ir.Float32)).
			op("n = Slice f", ir.Ints("starts", 0), ir.Ints("ends", 1)).op("c = Concat n rest", axis(0)).op("i = Cast c", to(ir.Int64)).
			op("r = Reshape x i").op("y = ReduceSum r", ir.Ints("axes", 1)), row{1, 2}, row{3}},
		{"weights listed as inputs", summed(batch, 2).input("w", ir.Float32, 2, 1).op("y = MatMul x w"), row{1, 2}, row{3}},
		{"steps merged with the batch and back", summed(batch, batch, 2).ints("rest", 2).ints("minus", -1).
			op("s = Shape x", ir.Int("end", -1)).op("n = ReduceProd s").op("flat = Concat n rest", axis(0)).op("r = Reshape x flat").
			op("h = Gemm r w").op("back = Concat s minus", axis(0)).op("y = Reshape h back"), row{1, 2}, row{3}},
		{"expand as the old exporter spells it", model(13, batch, 1).floats("p", dims{1, 2}, 10, 20).ints("minus", -1).ints("one", 1).
			op("s = Shape x").op("keep = Equal s minus").op("size = Where keep one s").op("e = Expand p size").op("y = Concat x e", axis(1)),
			row{1}, row{1, 10, 20}},
	})
}

func TestMixingRowsIsRefused(t *testing.T) {
	for _, rows := range []int64{batch, 3} {
		m := func() *sketch { return model(18, rows, 3).ints("zero", 0).ints("one", 1).ints("flat", 1, -1) }
		for op, s := range map[string]*sketch{
			"ReduceSum":          m().op("y = ReduceSum x"),
			"ReduceMean":         m().op("y = ReduceMean x zero"),
			"ArgMax":             m().op("y = ArgMax x"),
			"Transpose":          m().op("y = Transpose x"),
			"MatMul":             m().op("t = Transpose x").op("y = MatMul x t"),
			"Gemm":               m().floats("w", dims{2, 3}, 1, 2, 3, 4, 5, 6).scalar("c", 1).op("y = Gemm w x c", ir.Int("transB", 1)),
			"GatherND":           m().op("y = GatherND x one"),
			"Gather":             m().op("y = Gather x one"),
			"Slice":              m().op("y = Slice x zero one"),
			"Split":              m().op("a b c = Split x", ir.Int("num_outputs", 3)),
			"Concat":             m().op("y = Concat x x", axis(0)),
			"Tile":               m().ints("r", 2, 1).op("y = Tile x r"),
			"LayerNormalization": m().scalar("s", 1).op("y = LayerNormalization x s", axis(0)),
			"Softmax":            m().op("r = Reshape x flat").op("y = Softmax r"),
			"Sub": m().op("column = ReduceSum x one").op("vector = Squeeze column one").
				op("y = Sub column vector"),
		} {
			checkLoadFails(t, s, op, "mix rows")
		}
	}
	for name, s := range map[string]*sketch{
		"a constant for each row":       model(18, 2, 1).floats("p", dims{2, 1}, 1, 2).op("y = Add x p"),
		"the batch size as a number":    model(18, batch, 2).op("n = Size x").op("k = CastLike n x").op("y = Div x k"),
		"the batch size in a sum":       model(18, batch, 2).ints("one", 1).op("n = Shape x").op("y = Add n one"),
		"the batch beside open steps":   model(18, batch, batch, 2).op("y = Softmax x", axis(0)),
		"a batch of one":                model(18, 1, 2).op("y = Softmax x", axis(0)),
		"a batch of one with steps":     model(18, 1, 4, 2).op("y = Softmax x", axis(0)),
		"a batch of one, as an operand": model(18, 1, 2).floats("w", dims{1, 2}, 1, 2).op("y = Gemm x w", ir.Int("transA", 1)),
	} {
		t.Run(name, func(t *testing.T) { checkRefused(t, s, "mix rows") })
	}
}

// These are the refusals that random graphs seldom or never reach.
func TestRareWaysToMixRows(t *testing.T) {
	shaped := func(input ...int64) *sketch {
		return model(20, input...).index("i0", 0).index("i1", 1).index("i2", 2).ints("zero", 0).ints("one", 1).ints("two", 2).ints("end", 1<<40).flag("yes", 1).
			op("shape = Shape x").op("n = Gather shape i0").op("rows = Range i0 n i1").op("sums = ReduceSum x one", ir.Int("keepdims", 0))
	}
	m := func() *sketch { return shaped(batch, 2) }
	looping := func(s *sketch) *sketch { return m().op("y = Loop n -", s.as("body")) }
	listing := func(s *sketch) *sketch {
		return m().op("none = SequenceEmpty").op("list = Loop n - none", s.as("body"))
	}
	turn := func(carried ...string) *sketch {
		return body(append([]string{"i", "go"}, carried...)...).op("own = Gather x i")
	}
	for name, s := range map[string]*sketch{
		"every second row's number":     m().op("r = Range i0 n i2").op("y = Size r"),
		"a range that may be empty":     m().op("r = Range i2 n i1").op("r2 = Slice r two end").op("s = Shape r2").op("y = Sub s s"),
		"row numbers with a step":       m().op("r = Slice rows zero end zero two").op("y = Gather x r"),
		"the first two row numbers":     m().op("r = Slice rows zero two").op("s = Shape r").op("z = ConstantOfShape s").op("y = Add z sums"),
		"bits of the batch size":        m().op("y = BitwiseAnd n i1"),
		"a power by the batch size":     m().op("y = Pow i2 n"),
		"the batch size as a boolean":   m().op("less = Sub n i1").op("b = Cast less", to(ir.Bool)).op("s = Cast b", to(ir.Int64)).op("y = Sub s less"),
		"the batch size among floats":   m().vector("half", 0.5).op("f = Cast shape", to(ir.Float32)).op("c = Concat f half", axis(0)).op("y = Slice c one end"),
		"sizes that each row has":       m().op("s = Expand one shape").op("y = Reshape x s"),
		"the positions of some ones":    m().op("s = Shape sums").op("z = ConstantOfShape s").op("p = NonZero z").op("y = Sub p p"),
		"a scale for each row":          m().op("y = QuantizeLinear x sums"),
		"the square of the batch size":  m().op("square = Mul n n").op("k = Div square n").op("y = Equal k i1"),
		"the next row":                  looping(turn().op("j = Add i i1").op("next = Gather x j").returning("go", "next")),
		"all rows in each turn":         looping(turn().op("d = Add x own").returning("go", "d")),
		"a loop that stops":             m().op("y = Loop n yes", turn().op("stop = Not go").returning("stop", "own").as("body")),
		"a sum over the turns":          m().vector("start", 0, 0).op("y = Loop n - start", turn("sum").op("next = Add sum own").returning("go", "next").as("body")),
		"only the last turn's list":     listing(turn("l").op("last = SequenceConstruct own").returning("go", "last")).op("y = ConcatFromSequence list", axis(0)),
		"one item of the rows' list":    listing(turn("l").op("more = SequenceInsert l own").returning("go", "more")).op("y = SequenceAt list i0"),
		"batches of two widths joined":  m().ints("flat", -1).op("f = Reshape x flat").op("both = Concat f sums", axis(0)).ints("s", 3, -1).op("r = Reshape both s").op("y = Transpose r"),
		"a range up to a row's number":  looping(turn().op("r = Range i0 i i1").op("count = Size r").returning("go", "count")),
		"a range that is far too short": m().index("i5", 5).op("r = Range i5 n i1").op("k = Size r").op("y = Sub k k"),
		"row numbers and then a zero":   m().op("c = Concat rows zero", axis(0)).op("y = Slice c one end"),
		"the last row's number":         m().ints("minus", -1).op("y = Slice rows minus end"),
		"the next row's number":         looping(turn().op("j = Add i i1").op("next = Gather rows j").returning("go", "next")),
		"as many features as rows":      m().op("count = Unsqueeze n zero").op("y = Slice x zero count one"),
		"row numbers that index the steps": m().op("c = Unsqueeze rows one").op("i = ArgMax x", axis(1)).op("at = Concat c i", axis(1)).
			floats("table", dims{2, 2}, 1, 2, 3, 4).op("y = GatherND table at"),
		"a shared input for each row":               model(20, 2, 1).input("u", ir.Float32, 1, 2).op("c = Transpose u").op("y = Add x c"),
		"rows that a reshape cuts across":           model(20, 2, 3).ints("s", 3, 2).op("r = Reshape x s").op("t = Transpose r").op("y = Transpose t"),
		"the rows as a convolution's filters":       shaped(batch, 1, 2).floats("signal", dims{1, 1, 2}, 1, 2).op("y = Conv signal x"),
		"a batch of filters":                        shaped(batch, 1, 2).op("y = Conv x x"),
		"the rows as channels":                      shaped(batch, 1, 2).op("t = Transpose x", ir.Ints("perm", 1, 0, 2)).op("p = MaxPool t", ir.Ints("kernel_shape", 2)).op("y = Transpose p", ir.Ints("perm", 1, 0, 2)),
		"the rows as a recurrence's features":       shaped(batch, 1, 1).floats("w", dims{1, 1, 1}, 1).op("t = Transpose x", ir.Ints("perm", 1, 2, 0)).op("y = RNN t w w", ir.Int("hidden_size", 1)),
		"each row's indices into every row":         m().op("i = ArgMax x", axis(1)).op("y = Gather x i", axis(1)),
		"each row's index into every row":           m().op("i = ArgMax x", axis(1), ir.Int("keepdims", 0)).op("y = Gather x i", axis(1)),
		"a falling range":                           m().index("minus", -1).op("y = Range i0 n minus"),
		"offsets that end in a zero":                m().ints("minus", -1).op("c = Concat rows zero", axis(0)).op("a = Slice c one end").op("y = Sub a rows"),
		"row numbers with a step, as a result":      m().op("y = Slice rows zero end zero two"),
		"row numbers from the last":                 m().ints("minus", -1).op("r = Slice rows minus end").op("k = Size r").op("y = Sub k k"),
		"a carried value that is passed on":         m().vector("start", 0, 0).op("last y = Loop n - start", turn("kept").op("d = Add kept own").returning("go", "kept", "d").as("body")).returning("y"),
		"a slice that starts at the batch size":     shaped(batch, 4).op("count = Unsqueeze n zero").op("y = Slice x count end one"),
		"a slice that ends at the batch size":       shaped(batch, 4).op("count = Unsqueeze n zero").op("s = Slice x zero count one").op("y = ReduceSum s one"),
		"a shared row beside rows of another batch": shaped(2, 1).input("u", ir.Float32, 1, 2).op("c = Transpose u").op("y = Mul c x"),
		"rows joined to a constant row":             m().floats("p", dims{1, 2}, 1, 2).op("c = Concat x p", axis(0)).op("y = Slice c one end"),
		"each row against every row":                shaped(batch, 1).op("t = Transpose x").op("d = Sub x t").op("y = ReduceSum d one"),
		"a row expanded by the batch size":          shaped(batch, 1).op("count = Unsqueeze n zero").op("e = Expand x count").op("y = ReduceSum e one"),
		"a square of ones":                          shaped(batch, 1).op("count = Unsqueeze n zero").op("s = Concat count count", axis(0)).op("z = ConstantOfShape s").op("y = Add z x"),
		"a vector with one more than the rows":      m().op("more = Add shape one").op("first = Slice more zero one").op("y = ConstantOfShape first"),

		// Each of these would load, and give a wrong result, without one particular check.
		"three numbers for every two rows":  m().index("i3", 3).op("k = Mul n i3").op("r = Range i0 k i2").op("s = Shape r").op("y = ConstantOfShape s"),
		"the step to the next row's number": looping(turn().op("j = Add i i1").op("next = Gather rows j").op("d = Sub next i").returning("go", "d")),
		"batches of two widths, cut in halves": shaped(batch, 3).ints("flat", -1).ints("halves", 2, -1).op("f = Reshape x flat").op("both = Concat f sums", axis(0)).
			op("r = Reshape both halves").op("y = ReduceSum r zero"),
		"each row's index into every row of a fixed batch": shaped(2, 2).op("i = ArgMax x", axis(1), ir.Int("keepdims", 0)).op("y = Gather x i", axis(1)),
		"a list that becomes that of the rows": m().vector("start", 0, 0).op("none = SequenceEmpty").op("first = SequenceConstruct start").
			op("a b = Loop n - first none", turn("kept", "l").op("base = SequenceAt kept i0").op("d = Add own base").op("more = SequenceInsert l d").
				returning("go", "more", "more").as("body")).op("y = ConcatFromSequence b", axis(0)),
		"two lists that change places": m().op("none = SequenceEmpty").
			op("a b = Loop n - none none", turn("l", "k").op("more = SequenceInsert k own").returning("go", "more", "l").as("body")).op("y = ConcatFromSequence a", axis(0)),
	} {
		t.Run(name, func(t *testing.T) { checkRefused(t, s, "mix rows") })
	}
}
