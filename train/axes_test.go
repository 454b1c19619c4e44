package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/train"
)

// A stepSketch has two more values with trained weights before them: 4 for each step, and 4 for each of a bag.
type stepSketch struct {
	*sketch
	steps, bag graph.Value
}

func (s stepSketch) sum(x graph.Value) graph.Value { return s.ReduceSteps(graph.Sum, x) }

// pool weighs each step by its position, so that steps out of order would show.
func (s stepSketch) pool(x graph.Value) graph.Value {
	return s.sum(s.Apply(graph.Named("sin"), s.Combine(graph.Add, x, s.Positions(x.Domain().Inner, graph.Float)), 1))
}

func (s stepSketch) attend(q, k, v graph.Value, size int) graph.Value {
	return s.Mix(s.SoftmaxSteps(s.Scores(q, k, size)), v, size)
}

var stepSketches = map[string]func(stepSketch) graph.Value{
	"a layer on each step": func(s stepSketch) graph.Value { return s.layer(s.Combine(graph.Mul, s.steps, s.layer(s.x, 2)), 3) },
	"a weighted bag": func(s stepSketch) graph.Value {
		ids := s.Combine(graph.Mod, s.Positions(s.bag.Domain().Inner, graph.Int), s.ids(3))
		return s.ReduceSteps(graph.Mean, s.Combine(graph.Mul, s.Lookup(s.matrix(3, 5), ids), s.Slice(s.bag, 1, 2)))
	},
	"reductions": func(s stepSketch) graph.Value {
		return s.Concat(s.sum(s.bag), s.ReduceSteps(graph.Largest, s.steps), s.ReduceSteps(graph.ProductOf, s.bag))
	},
	"a running sum": func(s stepSketch) graph.Value { return s.pool(s.RunningSum(s.bag)) },
	"steps taken": func(s stepSketch) graph.Value {
		each := s.Combine(graph.Mod, s.Positions(s.bag.Domain().Inner, graph.Int), s.ids(2))
		return s.Concat(s.TakeSteps(s.steps, s.ids(0, -1, 0)), s.pool(s.TakeSteps(s.steps, each)))
	},
	"steps joined": func(s stepSketch) graph.Value {
		return s.pool(s.JoinSteps(s.weights(4), s.bag, s.layer(s.x, 4), s.steps))
	},
	"windows": func(s stepSketch) graph.Value {
		padded := s.Window(s.steps, graph.Sliding{Size: 3, Stride: 2, Dilation: 2, Before: 3, After: 1, Fill: 0.5})
		return s.Concat(s.pool(s.layer(padded, 2)), s.pool(s.Window(s.steps, graph.Sliding{Size: 1, Stride: 1, Dilation: 1, Before: -1})))
	},
	"a row as steps": func(s stepSketch) graph.Value { return s.AsRow(s.layer(s.AsSteps(s.x, s.FixedAxis(3), 2), 2), 2) },
	"attention":      func(s stepSketch) graph.Value { return s.attend(s.layer(s.steps, 4), s.layer(s.steps, 4), s.steps, 2) },
	"grouped keys of another axis": func(s stepSketch) graph.Value {
		return s.pool(s.attend(s.layer(s.bag, 8), s.steps, s.layer(s.steps, 2), 2))
	},
	"one query": func(s stepSketch) graph.Value {
		return s.Concat(s.attend(s.x, s.steps, s.steps, 2), s.attend(s.weights(2), s.bag, s.bag, 2))
	},
	"a masked bias by distance": func(s stepSketch) graph.Value {
		axis := s.steps.Domain().Inner
		pairs, at := graph.Domain{Outer: axis, Inner: axis}, s.Positions(axis, graph.Int)
		distance := s.Combine(graph.Sub, s.SpreadOuter(at, pairs), s.Spread(at, pairs))
		scores := s.Combine(graph.Add, s.Scores(s.steps, s.steps, 2), s.Lookup(s.matrix(9, 2), distance))
		// The first query may see no key at all.
		p := s.SoftmaxSteps(s.Select(s.Combine(graph.IsGreater, distance, s.ids(0)), scores, s.Literal(math.Inf(-1))))
		return s.Mix(s.Select(s.Combine(graph.IsEqual, p, p), p, s.Literal(0)), s.steps, 2)
	},
	"pairs": func(s stepSketch) graph.Value {
		pairs := graph.Domain{Outer: s.steps.Domain().Inner, Inner: s.bag.Domain().Inner}
		both := s.Combine(graph.Mul, s.Combine(graph.Mul, s.SpreadOuter(s.steps, pairs), s.Spread(s.bag, pairs)), s.layer(s.x, 4))
		return s.ReduceSteps(graph.Mean, s.layer(s.Combine(graph.Mul, both, s.weights(2)), 3))
	},
}

func recurrence(s stepSketch) graph.Value {
	state := s.State(s.Literal(0, 0, 0, 0), s.steps.Domain().Inner)
	return s.layer(s.sum(s.Recur(state, s.Combine(graph.Add, s.layer(state, 4), s.steps), false)), 1)
}

// buildSteps fixes both axes at a length, unless that is 0.
func buildSteps(draw func(stepSketch) graph.Value, length int) *forward.Network[float64] {
	s := stepSketch{sketch: &sketch{Builder: graph.NewBuilder[float64]()}}
	s.x = s.Combine(graph.Mul, s.Input("x", graph.Float, 12), s.weights(12))
	s.steps = s.layer(s.InputSteps("steps", graph.Float, 4, s.GivenAxis("steps"), 2), 4)
	s.bag = s.layer(s.InputSteps("bag", graph.Float, 3, s.GivenAxis("bag"), 1), 4)
	g := must(s.Finish([]graph.Output{{Name: "y", Value: draw(s)}}, graph.Classifier{}))
	if length > 0 {
		must(0, g.FixLengths([]graph.Length{{Input: "steps", Steps: length}, {Input: "bag", Steps: length}}))
	}
	return compile(dot.Paths()[0], g)
}

func TestAHeadTrainsOnAFrozenRecurrence(t *testing.T) {
	n := buildSteps(recurrence, 0)
	trainer, in, want := must(train.New(n, train.SquaredError, train.SGD{Rate: 0.001}, train.FreezeBefore(-1))), threeRows(n), []float64{1, 2, 3}
	if first, second := must(trainer.StepFields(in, want)), must(trainer.StepFields(in, want)); !(second < first) {
		t.Errorf("the loss went from %v to %v", first, second)
	}
}

// bags scores the sum of weighted embeddings. Its rows want the weight that id 0 has in them.
func bags(rows int, opts ...forward.Option) (n *forward.Network[float32], in []forward.Data, want []float32) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "ids", Type: forward.Int, Width: 1, Axis: "bag"}, forward.Field{Name: "weights", Width: 1, Axis: "bag"})
	bag := g.ReduceSteps(forward.Sum, g.Combine(forward.Mul, g.Lookup(g.Field("ids"), testkit.Values[float32](1, 7*300), 300), g.Field("weights")))
	n = must(g.Build(g.Dense(bag, train.Glorot[float32](300, 1, forward.Identity, 1)), opts...))
	ids, lengths, want := []int64{}, make([]int, rows), make([]float32, rows)
	weights := testkit.Values[float32](2, 5*rows)
	for r := range rows {
		lengths[r] = r % 5
		for i := range lengths[r] {
			if id := int64(r+i*i) % 7; id == 0 {
				want[r] += weights[len(ids)]
			}
			ids = append(ids, int64(r+i*i)%7)
		}
	}
	return n, []forward.Data{forward.Floats("weights", weights[:len(ids)]), forward.Ints("ids", ids).WithLengths(lengths)}, want
}

func TestFitOnBagsOfAnyLength(t *testing.T) {
	n, in, want := bags(100)
	// Some batches of two rows have no step at all.
	h := must(must(train.New(n, train.SquaredError, train.AdamW{Rate: 0.002})).FitFields(t.Context(), in, want, train.Schedule{Epochs: 15, Batch: 2, Validation: 0.2}))
	if loss := h.Epochs[h.Best-1].ValidationLoss; !(loss < 1e-4) {
		t.Errorf("the loss is %v", loss)
	}
}

func TestEmptyBagsMayBeNilSlices(t *testing.T) {
	n, _, _ := bags(1)
	in := []forward.Data{forward.Ints("ids", nil).WithLengths([]int{0, 0}), forward.Floats[float32]("weights", nil)}
	if loss, err := must(train.New(n, train.SquaredError, train.AdamW{})).StepFields(in, []float32{1, 3}); err != nil || loss != 5 {
		t.Errorf("got the loss %v, %v", loss, err)
	}
}

func TestBagsTrainAlikeOnAnyNumberOfThreads(t *testing.T) {
	var weights [2][]float32
	for i := range weights {
		n, in, want := bags(3000, forward.WithThreads(1+i))
		trainer := must(train.New(n, train.SquaredError, train.AdamW{}))
		must(trainer.StepFields(in, want))
		weights[i] = must(trainer.Weights())
	}
	check(t, testkit.SameBits(weights[0], weights[1]))
}

func TestBagsDoNotAllocate(t *testing.T) {
	n, in, want := bags(9)
	trainer := must(train.New(n, train.SquaredError, train.AdamW{}))
	if n := testkit.Allocations(5, func() { must(trainer.StepFields(in, want)) }); n > 0 {
		t.Errorf("%d allocations", n)
	}
}

func TestASharedHistoryTrainsAsItsCopiesDo(t *testing.T) {
	n := buildSteps(stepSketches["one query"], 0)
	in, history, want := threeRows(n), testkit.Values[float64](1, 2*4), testkit.Values[float64](2, 3*n.Outputs())
	var weights [][]float64
	for _, in[1] = range []forward.Data{
		forward.Floats("steps", history).WithLengths([]int{2}), forward.Floats("steps", slices.Repeat(history, 3)).WithLengths([]int{2, 2, 2}),
	} {
		trainer := must(train.New(n, train.SquaredError, train.AdamW{}))
		must(trainer.StepFields(in, want))
		weights = append(weights, must(trainer.Weights()))
	}
	check(t, testkit.SameBits(weights[0], weights[1]))
}

func TestMistakesWithLengths(t *testing.T) {
	n, _, _ := bags(1)
	trainer, tagger := must(train.New(n, train.SquaredError, train.AdamW{})), buildSteps(stepSketches["attention"], 0)
	rows := func(last int64, weight float32, lengths ...int) []forward.Data {
		return []forward.Data{forward.Ints("ids", []int64{1, 2, last}).WithLengths(lengths), forward.Floats("weights", []float32{1, 1, weight})}
	}
	for part, err := range map[string]error{
		"use StepFields":              errorOf(trainer.Step([]float32{1, 1}, []float32{1})),
		"row 1, ids: a length of 3":   errorOf(trainer.StepFields(rows(3, 1, 1, 3), []float32{1, 1})),
		"have 2 rows, but want has 3": errorOf(trainer.StepFields(rows(3, 1, 1, 2), []float32{1, 1, 1})),
		"row 2, ids[1]: 7":            errorOf(trainer.FitFields(t.Context(), rows(7, 1, 1, 0, 2), []float32{1, 1, 1}, train.Schedule{Batch: 1})),
		"row 2, weights[1]: +Inf":     errorOf(trainer.StepFields(rows(3, float32(math.Inf(1)), 1, 0, 2), []float32{1, 1, 1})),
		"4 for each of the 10 steps":  errorOf(must(train.New(tagger, train.SquaredError, train.AdamW{})).StepFields(threeRows(tagger), make([]float64, 12))),
		"for each step of an input":   errorOf(train.New(buildSteps(func(s stepSketch) graph.Value { return s.Scores(s.steps, s.bag, 4) }, 0), train.SquaredError, train.AdamW{})),
	} {
		wantError(t, err, part)
	}
}

func TestLogitsAreFoundWhenTheLengthIsFixed(t *testing.T) {
	ending := func(name string) func(stepSketch) graph.Value {
		return func(s stepSketch) graph.Value { return s.Apply(graph.Named(name), s.steps, 4) }
	}
	var losses []float64
	for _, name := range []string{"sigmoid", "identity"} {
		n := buildSteps(ending(name), 2)
		losses = append(losses, must(must(train.New(n, train.BinaryCrossEntropy, train.AdamW{})).StepFields(threeRows(n), shares[float64](1, 3*8))))
	}
	check(t, testkit.SameBits(losses[:1], losses[1:]))
	_, err := train.New(buildSteps(ending("softmax"), 2), train.CrossEntropy, train.AdamW{})
	wantError(t, err, "several steps")
}
