package train_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/train"
)

// noise returns a trainer and rows with little to learn, so that it soon overfits.
func noise(o train.Optimizer) (trainer *train.Trainer[float64], in, want []float64) {
	in, want = testkit.Values[float64](1, 40*4), testkit.Values[float64](2, 40)
	for r := range want {
		want[r] += in[4*r] + 1
	}
	return must(train.New(stack[float64]([]int{4, 30, 1}, forward.ReLU, forward.Identity), train.SquaredError, o)), in, want
}

// checkKeptTheBest runs the trainer's network on the rows that were held out.
func checkKeptTheBest(t *testing.T, trainer *train.Trainer[float64], h train.History, in, want []float64) {
	t.Helper()
	out, loss, lowest := make([]float64, len(want)), 0.0, math.Inf(1)
	check(t, must(trainer.Network()).Run(out, in))
	for _, r := range h.HeldOut {
		loss += (out[r] - want[r]) * (out[r] - want[r]) / float64(len(h.HeldOut))
	}
	for _, e := range h.Epochs {
		lowest = min(lowest, e.ValidationLoss)
	}
	if !(math.Abs(loss-lowest) < 1e-12) || h.Epochs[h.Best-1].ValidationLoss != lowest {
		t.Errorf("the weights have the loss %v, after %+v", loss, h)
	}
}

func TestFitStopsEarlyAndKeepsTheBest(t *testing.T) {
	trainer, in, want := noise(train.AdamW{Rate: 0.02})
	var reported []train.Epoch
	steps := 0
	h := must(trainer.Fit(t.Context(), in, want, train.Schedule{Batch: 8, Validation: 0.25, Patience: 5, Progress: func(p train.Progress) {
		if p.Finished {
			reported = append(reported, p.Epoch)
		} else {
			steps++
		}
	}}))
	if len(h.Epochs) != h.Best+5 || len(h.HeldOut) != 10 || steps != 4*len(h.Epochs) || !slices.Equal(reported, h.Epochs) {
		t.Errorf("%d steps and the reports %v gave %+v", steps, reported, h)
	}
	checkKeptTheBest(t, trainer, h, in, want)
}

func TestFitKeepsNoEpochBeforeItsGraceEnds(t *testing.T) {
	trainer, in, want := noise(train.AdamW{Rate: 0.02})
	if h := must(trainer.Fit(t.Context(), in, want, train.Schedule{Batch: 8, Validation: 0.25, Grace: 60, Patience: 1})); h.Best < 60 {
		t.Errorf("kept epoch %d", h.Best)
	}
}

func TestFitNeverTrainsOnTheRowsHeldOut(t *testing.T) {
	fit := func(seed uint64, spoiled []int) train.History {
		trainer, in, want := noise(train.AdamW{})
		for _, r := range spoiled {
			want[r] += 100
		}
		return must(trainer.Fit(t.Context(), in, want, train.Schedule{Epochs: 2, Validation: 0.25, Seed: seed}))
	}
	first := fit(1, nil)
	if again := fit(1, first.HeldOut); again.Epochs[1].Loss != first.Epochs[1].Loss || again.Epochs[1].ValidationLoss < 1000 {
		t.Errorf("with other rows held out, %+v became %+v", first, again)
	}
	if slices.Equal(fit(2, nil).HeldOut, first.HeldOut) {
		t.Error("two seeds hold the same rows out")
	}
}

func TestFitHoldsOutTheRowsItIsGiven(t *testing.T) {
	trainer, in, want := noise(train.AdamW{})
	want[3] = 1000
	h := must(trainer.Fit(t.Context(), in, want, train.Schedule{Epochs: 2, HeldOut: []int{39, 3, 39}}))
	if e := h.Epochs[1]; !slices.Equal(h.HeldOut, []int{3, 39}) || e.Loss > 100 || e.ValidationLoss < 1000 {
		t.Errorf("got %+v", h)
	}
}

func TestFitSlowsDown(t *testing.T) {
	// At this rate the loss of w² swings for ever, and at half of it reaches 0 in one step.
	n := must(forward.New([]forward.Layer[float64]{{In: 1, Out: 1, Weights: []float64{1}}}))
	for slowdown, best := range map[int]int{0: 0, 2: 3} {
		trainer := must(train.New(n, train.SquaredError, train.SGD{Rate: 1}))
		if h := must(trainer.Fit(t.Context(), []float64{1}, []float64{0}, train.Schedule{Epochs: 9, Slowdown: slowdown})); h.Best != best {
			t.Errorf("slowdown %d gave %+v, want the best at %d", slowdown, h, best)
		}
	}
}

func TestFitEndsWithItsContext(t *testing.T) {
	trainer, in, want := noise(train.AdamW{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last train.Progress
	h, err := trainer.Fit(ctx, in, want, train.Schedule{Batch: 4, Validation: 0.25, Progress: func(p train.Progress) {
		if last = p; p.Number == 2 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || h.Best != 2 || last.Done != 4 {
		t.Fatalf("got %v at %+v, after %+v", err, last, h)
	}
	checkKeptTheBest(t, trainer, h, in, want)
}

func TestAFailedFitKeepsTheBest(t *testing.T) {
	trainer, in, want := noise(train.SGD{Rate: 100})
	start := must(trainer.Weights())
	if _, err := trainer.Fit(t.Context(), in, want, train.Schedule{Batch: 1, Validation: 0.1}); !errors.Is(err, train.ErrDiverged) {
		t.Errorf("got %v", err)
	}
	check(t, testkit.SameBits(must(trainer.Weights()), start))

	trainer, in, want = noise(train.AdamW{})
	in[4*17+2] = math.NaN()
	_, err := trainer.Fit(t.Context(), in, want, train.Schedule{Batch: 2})
	wantError(t, err, "row 17, input[2]: NaN")
	check(t, testkit.SameBits(must(trainer.Weights()), start))

	for part, s := range map[string]train.Schedule{
		"negative": {Batch: -1}, "share is 1": {Validation: 1}, "too few": {Validation: 0.5},
		"no row 1": {HeldOut: []int{1}}, "leaves none": {HeldOut: []int{0}}, "either": {Validation: 0.5, HeldOut: []int{0}},
	} {
		_, err := trainer.Fit(t.Context(), in[:4], want[:1], s)
		wantError(t, err, part)
	}
}

func TestWithoutValidationTheLastStepIsJudgedToo(t *testing.T) {
	trainer, in, want := noise(train.AdamW{Rate: 100})
	start := must(trainer.Weights())
	h := must(trainer.Fit(t.Context(), in, want, train.Schedule{Epochs: 1, Batch: 40}))
	if h.Best != 0 || !math.IsNaN(h.Epochs[0].ValidationLoss) {
		t.Errorf("a step that ruins the weights gave %+v", h)
	}
	check(t, testkit.SameBits(must(trainer.Weights()), start))
}

func TestProgressCannotTrain(t *testing.T) {
	trainer, in, want := noise(train.AdamW{})
	h := must(trainer.Fit(t.Context(), in, want, train.Schedule{Epochs: 3, Validation: 0.25, Progress: func(train.Progress) {
		_, err := trainer.Step(in, want)
		wantError(t, err, "another call")
	}}))
	checkKeptTheBest(t, trainer, h, in, want)
}
