package train_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/train"
)

// changed returns, for each run of weights with one of the sizes, whether a step changes it.
func changed(t *testing.T, n *forward.Network[float32], step func(*train.Trainer[float32]), sizes []int, opts ...train.Option) (changes []bool) {
	t.Helper()
	trainer, err := train.New(n, train.SquaredError, train.AdamW{WeightDecay: 0.1}, opts...)
	check(t, err)
	step(trainer)
	before, after := must(n.Weights()), must(trainer.Weights())
	for _, size := range sizes {
		changes = append(changes, !slices.Equal(before[:size], after[:size]))
		before, after = before[size:], after[size:]
	}
	return changes
}

func TestFreezing(t *testing.T) {
	n := stack[float32]([]int{2, 3, 3, 2}, forward.Tanh, forward.Identity)
	step := func(trainer *train.Trainer[float32]) { must(trainer.Step([]float32{1, 2}, []float32{3, 4})) }
	for i, c := range []struct {
		option train.Option
		want   []bool
	}{
		{train.Freeze(), []bool{true, true, true}},
		{train.Freeze(1), []bool{true, false, true}},
		{train.Freeze(0, -1), []bool{false, true, false}},
		{train.FreezeBefore(-1), []bool{false, false, true}},
	} {
		if got := changed(t, n, step, []int{9, 12, 8}, c.option); !slices.Equal(got, c.want) {
			t.Errorf("case %d changes the layers %v, want %v", i, got, c.want)
		}
	}
	_, err := train.New(stack[float32]([]int{2, 3, 2}, forward.Step, forward.Identity), train.SquaredError, train.AdamW{}, train.Freeze(0))
	check(t, err)
}

func TestOnlyTheRowsUsedAndNoConstantsChange(t *testing.T) {
	step := func(trainer *train.Trainer[float32]) { must(trainer.StepFields(visits[float32](15))) }
	sizes := append(slices.Repeat([]int{3}, 10), 1, 200) // the rows of the table, what fills gaps, a layer
	want := []bool{true, true, true, true, true, false, false, false, false, true, false, true}
	if got := changed(t, recommender[float32](), step, sizes); !slices.Equal(got, want) {
		t.Errorf("the changes are %v, want %v", got, want)
	}
}

func TestQuantisedLayersMustBeFrozen(t *testing.T) {
	n := stack[float32]([]int{256, 256, 1}, forward.ReLU, forward.Identity, forward.WithQuantization(forward.Int8))
	_, err := train.New(n, train.SquaredError, train.AdamW{})
	wantError(t, err, "layer 0 is quantised")
	step := func(trainer *train.Trainer[float32]) {
		must(trainer.Step(testkit.Values[float32](1, 256), []float32{1}))
	}
	if got := changed(t, n, step, []int{257 * 256, 257}, train.Freeze(0)); !slices.Equal(got, []bool{false, true}) {
		t.Errorf("the changes are %v", got)
	}
}

func TestAServingNetworkTakesTheWeightsOnlyWhenGivenThem(t *testing.T) {
	n := recommender[float32]()
	in, want := visits[float32](8)
	run := func(n *forward.Network[float32]) []float32 {
		out := make([]float32, len(want))
		check(t, n.RunFields([]forward.Data{forward.Floats(n.Signature().Outputs[0].Name, out)}, in))
		return out
	}
	before, trainer := run(n), must(train.New(n, train.BinaryCrossEntropy, train.AdamW{}))
	must(trainer.StepFields(in, want))
	trained, weights := must(trainer.Network()), must(trainer.Weights())
	must(trainer.StepFields(in, want))
	check(t, testkit.SameBits(run(n), before))
	check(t, n.SetWeights(weights))
	check(t, testkit.SameBits(run(n), run(trained)))
	if slices.Equal(run(n), before) {
		t.Error("the new weights change nothing")
	}
}

func TestEveryFormOfInputTrainsAlike(t *testing.T) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "id", Type: forward.Int, Width: 1}, forward.Field{Name: "want", Width: 2})
	x := g.Concat(g.Lookup(g.Field("id"), []float32{1, 2, 3}, 1), g.Dense(g.Field("want"), train.He[float32](2, 1, forward.Tanh, 1)))
	n, want := must(g.Build(x)), []float32{1, 2, 3, 4}
	first := must(train.New(n, train.SquaredError, train.AdamW{}))
	loss := must(first.Step([]float32{1, 1, 0, 0, 1, 0}, want))
	for _, in := range [][]forward.Data{
		{forward.Ints("id", []int64{1, 0}), forward.Floats("want", []float32{1, 0, 1, 0})},
		{forward.Ints("want", []int64{1, 0}), forward.Floats("id", []float32{1, 0})},
		{forward.Bools("id", []bool{true, false}), forward.Bools("want", []bool{true, false})},
	} {
		other := must(train.New(n, train.SquaredError, train.AdamW{}))
		check(t, testkit.SameBits([]float32{must(other.StepFields(in, want))}, []float32{loss}))
		check(t, testkit.SameBits(must(other.Weights()), must(first.Weights())))
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	plain := must(train.New(stack[float32]([]int{20, 40, 3}, forward.ReLU, forward.Softmax), train.CrossEntropy, train.AdamW{}))
	typed := must(train.New(recommender[float32](), train.BinaryCrossEntropy, train.SGD{Rate: 0.01}))
	rows, classes := testkit.Values[float32](1, 9*20), shares[float32](2, 9*3)
	in, want := visits[float32](9)
	if n := testkit.Allocations(5, func() {
		must(plain.Step(rows, classes))
		must(plain.Step(rows[:20], classes[:3]))
		must(typed.StepFields(in, want))
	}); n > 0 {
		t.Errorf("%d allocations", n)
	}
}

func TestBadRowsAreNamedAndChangeNothing(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	n := stack[float32]([]int{2, 3, 1}, forward.Tanh, forward.Sigmoid)
	for _, c := range []struct {
		loss     train.Loss
		in, want []float32
		problem  string
	}{
		{train.SquaredError, []float32{1, 2, 3, nan}, []float32{0, 1}, "[1]: NaN"},
		{train.SquaredError, []float32{1, 2, inf, 4}, []float32{0, 1}, "[0]: +Inf"}, // tanh keeps the loss finite
		{train.SquaredError, []float32{1, 2, 3, 4}, []float32{0, nan}, "want[0]: NaN"},
		{train.BinaryCrossEntropy, []float32{1, 2, 3, 4}, []float32{0, 2}, "want[0]: 2 is not a probability"},
	} {
		trainer := must(train.New(n, c.loss, train.AdamW{}))
		_, err := trainer.Step(c.in, c.want)
		wantError(t, err, c.problem)
		if bad, ok := errors.AsType[*forward.RowError](err); !ok || bad.Row != 1 {
			t.Errorf("%v is not an error in row 1", err)
		}
		check(t, testkit.SameBits(must(trainer.Weights()), must(n.Weights())))
	}
}

func TestDivergenceLeavesFiniteWeights(t *testing.T) {
	trainer := must(train.New(stack[float32]([]int{2, 3, 1}, forward.Identity, forward.Identity), train.SquaredError, train.SGD{Rate: 10}))
	for range 100 {
		before := must(trainer.Weights())
		if _, err := trainer.Step([]float32{1, 2}, []float32{3}); errors.Is(err, train.ErrDiverged) {
			check(t, testkit.SameBits(must(must(trainer.Network()).Weights()), before))
			return
		}
	}
	t.Error("no step diverged")
}

func TestScaleRate(t *testing.T) {
	n := stack[float32]([]int{2, 1}, forward.Identity, forward.Identity)
	scaled, slow := must(train.New(n, train.SquaredError, train.SGD{Rate: 0.5})), must(train.New(n, train.SquaredError, train.SGD{Rate: 0.125}))
	check(t, scaled.ScaleRate(0.25))
	must(scaled.Step([]float32{1, 2}, []float32{3}))
	must(slow.Step([]float32{1, 2}, []float32{3}))
	check(t, testkit.SameBits(must(scaled.Weights()), must(slow.Weights())))
	wantError(t, scaled.ScaleRate(math.NaN()), "from 0 to 1")
}

func TestMistakes(t *testing.T) {
	n, typed := stack[float32]([]int{2, 2}, forward.Identity, forward.Softmax), recommender[float32]()
	plain, fields := must(train.New(n, train.CrossEntropy, train.AdamW{})), must(train.New(typed, train.SquaredError, train.AdamW{}))
	in, want := visits[float32](3)
	for part, err := range map[string]error{
		"neither built nor loaded":  errorOf(train.New[float32](nil, train.SquaredError, train.AdamW{})),
		"not a loss":                errorOf(train.New(n, 9, train.AdamW{})),
		"optimizer is nil":          errorOf(train.New(n, train.SquaredError, nil)),
		"learning rate is 0":        errorOf(train.New(n, train.SquaredError, train.SGD{})),
		"momentum is 1":             errorOf(train.New(n, train.SquaredError, train.SGD{Rate: 1, Momentum: 1})),
		"weight decay is -1":        errorOf(train.New(n, train.SquaredError, train.AdamW{WeightDecay: -1})),
		"class weights need":        errorOf(train.New(n, train.SquaredError, train.AdamW{}, train.ClassWeights(1, 2))),
		"are 1 class weights":       errorOf(train.New(n, train.CrossEntropy, train.AdamW{}, train.ClassWeights(1))),
		"above 0 and finite":        errorOf(train.New(n, train.CrossEntropy, train.AdamW{}, train.ClassWeights(1, 0))),
		"option 0 is nil":           errorOf(train.New(n, train.SquaredError, train.AdamW{}, nil)),
		"no layer 1":                errorOf(train.New(n, train.SquaredError, train.AdamW{}, train.Freeze(1))),
		`starts with "fc"`:          errorOf(train.New(n, train.SquaredError, train.AdamW{}, train.FreezeNamed("fc"))),
		"nothing to train":          errorOf(train.New(n, train.SquaredError, train.AdamW{}, train.Freeze(0))),
		"needs CrossEntropy":        errorOf(train.New(n, train.BinaryCrossEntropy, train.AdamW{})),
		"needs BinaryCrossEntropy":  errorOf(train.New(typed, train.CrossEntropy, train.AdamW{})),
		"not made by New":           errorOf(new(train.Trainer[float32]).Step(nil, nil)),
		"input has 0 elements":      errorOf(plain.Step(nil, nil)),
		"want has 3 elements":       errorOf(plain.Step([]float32{1, 2}, want)),
		"use StepFields":            errorOf(fields.Step(make([]float32, 4), want[:1])),
		`"age" is missing`:          errorOf(fields.StepFields(in[1:], want)),
		`"age" is given twice`:      errorOf(fields.StepFields(append(in, in[0]), want)),
		`no input "want"`:           errorOf(fields.StepFields(append(in, forward.Floats("want", want)), want)),
		`"age" has 3 elements`:      errorOf(fields.StepFields(in, want[:2])),
		"must be given as float32":  errorOf(fields.StepFields(append(in[1:], forward.Floats("age", []float64{1})), want)),
		"its slice is of type text": errorOf(fields.StepFields(append(in[1:], forward.Strings("age", []string{""})), want)),
		`city[0]: "Rome"`:           errorOf(fields.StepFields(append(in[:2:2], forward.Strings("city", []string{"Rome"})), want)),
	} {
		wantError(t, err, part)
	}
}

func TestInitialWeightsHaveTheirVariance(t *testing.T) {
	layers := train.Layers[float64]([]int{100, 300, 100}, forward.ReLU, forward.Identity, 1)
	for i, want := range []float64{2.0 / 100, 2.0 / (300 + 100)} {
		var mean, variance float64
		for _, w := range layers[i].Weights {
			mean, variance = mean+w/30000, variance+w*w/30000
		}
		if math.Abs(mean) > 0.02*math.Sqrt(want) || math.Abs(variance/want-1) > 0.02 {
			t.Errorf("layer %d has the mean %v and the variance %v, want 0 and %v", i, mean, variance, want)
		}
	}
}

func TestTheFirstBadRowOfALongBatchIsNamed(t *testing.T) {
	in, want := visits[float32](400)
	items := make([]int64, 2*400)
	items[2*250+1], items[2*399] = 10, 11
	in[1] = forward.Ints("item", items)
	_, err := must(train.New(recommender[float32](), train.SquaredError, train.AdamW{})).StepFields(in, want)
	wantError(t, err, "row 250, item[1]: 10")
}

func TestTheRateIsBlamedOnlyWhenItCanBeTheCause(t *testing.T) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "x", Width: 1})
	n := must(g.Build(g.Dense(g.Apply(forward.Log, g.Field("x")), train.He[float32](1, 1, forward.Identity, 1))))
	in, want := slices.Repeat([]float32{2}, 50), make([]float32, 50)
	in[17] = -1
	_, first := must(train.New(n, train.SquaredError, train.AdamW{})).Step(in, want)
	_, later := must(train.New(n, train.SquaredError, train.AdamW{})).Fit(t.Context(), in, want, train.Schedule{Batch: 1, HeldOut: []int{0}})

	masked := must(train.New(must(onnx.Load[float32]("testdata/tuning/masked_classes.onnx")).Network, train.CrossEntropy, train.AdamW{}))
	must(masked.Step([]float32{5, 0, 0, 0}, []float32{1, 0, 0}))
	_, ruledOut := masked.Step([]float32{5, 0, 0, 0}, []float32{0, 1, 0})
	for err, part := range map[error]string{first: "row 17", later: "row 17", ruledOut: "want[1]: 1 is wanted where the network rules that out"} {
		if wantError(t, err, part); !errors.Is(err, train.ErrDiverged) || strings.Contains(err.Error(), "rate") {
			t.Errorf("got %v", err)
		}
	}
}

func TestNewTakesMemoryInProportionToTheLayers(t *testing.T) {
	allocated := func(layers int) uint64 {
		n := stack[float32](slices.Repeat([]int{4}, layers+1), forward.ReLU, forward.Identity)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(train.New(n, train.SquaredError, train.AdamW{}))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if few, many := allocated(100), allocated(800); many > 12*few {
		t.Errorf("100 layers take %d bytes, and 800 take %d", few, many)
	}
}
