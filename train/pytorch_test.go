package train_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/train"
)

func lossNamed(t *testing.T, name string) train.Loss {
	for loss := range train.BinaryCrossEntropy + 1 {
		if loss.String() == name {
			return loss
		}
	}
	t.Fatalf("there is no loss %q", name)
	return 0
}

func TestAgreesWithPyTorch(t *testing.T) {
	testkit.OnEveryPath(t, testAgreesWithPyTorch[float32], testAgreesWithPyTorch[float64])
}

// The optimizers are those of testdata/make.py.
func testAgreesWithPyTorch[T dot.Float](t *testing.T, p dot.Path) {
	optimizers := map[string]train.Optimizer{
		"sgd":      train.SGD{Rate: 0.1},
		"momentum": train.SGD{Rate: 0.05, Momentum: 0.9, WeightDecay: 0.01},
		"adam":     train.AdamW{},
		"adamw":    train.AdamW{Rate: 0.02, Beta1: 0.8, Beta2: 0.95, Epsilon: 1e-3, WeightDecay: 0.1},
	}
	// A network that ends in probabilities must train as one that ends in logits.
	endings := map[train.Loss][]forward.Activation{
		train.SquaredError:       {forward.Identity},
		train.CrossEntropy:       {forward.Identity, forward.Softmax, forward.LogSoftmax},
		train.BinaryCrossEntropy: {forward.Identity, forward.Sigmoid},
	}
	var file struct {
		Start    []T
		In, Want [2][]T
		Cases    []struct {
			Optimizer, Loss string
			Losses, Weights []T
		}
	}
	check(t, json.Unmarshal(must(os.ReadFile("testdata/pytorch.json")), &file))
	epsilon, _, _ := testkit.Limits[T]()
	for _, c := range file.Cases {
		loss := lossNamed(t, c.Loss)
		for _, ending := range endings[loss] {
			n := must(forward.FromFlat([]int{3, 5, 3}, file.Start, forward.Tanh, ending, forward.WithPath(p)))
			trainer := must(train.New(n, loss, optimizers[c.Optimizer]))
			var got []T
			for step := range c.Losses {
				got = append(got, must(trainer.Step(file.In[step%2], file.Want[step%2])))
			}
			// Each of the 20 steps rounds numbers of up to about 4.
			got = append(got, must(trainer.Weights())...)
			if err := testkit.Within(got, append(c.Losses, c.Weights...), testkit.Absolute(20*4*epsilon)); err != nil {
				t.Errorf("%s, %v, ending in %v: %v", c.Optimizer, loss, ending, err)
			}
		}
	}
}

// Each of these models has an open axis, or a mask, a bound or a constant that a naive backward pass gets wrong.
func TestFineTuningAgreesWithPyTorch(t *testing.T) {
	var cases map[string]struct {
		Loss             string
		ClassWeights     []float64
		Lengths          []int
		In, Want, Losses []float32
	}
	check(t, json.Unmarshal(must(os.ReadFile("testdata/tuning/pytorch.json")), &cases))
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			loss := lossNamed(t, c.Loss)
			model := must(onnx.Load[float32]("testdata/tuning/" + name + ".onnx"))
			opts, in := []train.Option{train.ClassWeights(c.ClassWeights...)}, []forward.Data{forward.Floats("x", c.In)}
			if c.Lengths != nil {
				in[0] = in[0].WithLengths(c.Lengths)
			}
			if name == "frozen_encoder" {
				opts = append(opts, train.FreezeBefore(-1))
			}
			trainer := must(train.New(model.Network, loss, train.SGD{Rate: 0.1}, opts...))
			for step, want := range c.Losses {
				if got, err := trainer.StepFields(in, c.Want); err != nil || !(math.Abs(float64(got/want-1)) < 1e-5) {
					t.Fatalf("step %d has the loss %v, %v, want %v", step, got, err, want)
				}
			}
		})
	}
}
