package train_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/train"
)

// golden holds the digests of the losses and weights that every SIMD path must give, in float32 and float64.
var golden = map[string][2]string{
	"classifier":  {"cee6b92f05e907da", "9bf18bfccde231ab"},
	"policy":      {"de7528f15918c243", "934f84717b44319c"},
	"recommender": {"70a43e75d15244ae", "55f91855740c5d5f"},
	"threads":     {"cca67007d185f648", "e551ff6858897640"},
}

func TestGolden(t *testing.T) { testkit.OnEveryPath(t, testGolden[float32], testGolden[float64]) }

func testGolden[T dot.Float](t *testing.T, p dot.Path) {
	if p == dot.Generic {
		t.Skip("the generic path rounds differently")
	}
	compare := func(name string, trainer *train.Trainer[T], h train.History) {
		digest := sha256.New()
		check(t, binary.Write(digest, binary.LittleEndian, h.Epochs))
		check(t, binary.Write(digest, binary.LittleEndian, must(trainer.Weights())))
		want := golden[name][1]
		if testkit.Is32[T]() {
			want = golden[name][0]
		}
		if got := fmt.Sprintf("%x", digest.Sum(nil)[:8]); got != want {
			t.Errorf("%s has the digest %s, want %s", name, got, want)
		}
	}
	fit := func(name string, n *forward.Network[T], loss train.Loss, o train.Optimizer, rows int, s train.Schedule) {
		trainer := must(train.New(n, loss, o))
		compare(name, trainer, must(trainer.Fit(t.Context(), testkit.Sparse[T](1, rows*n.Inputs()), shares[T](2, rows*n.Outputs()), s)))
	}
	path, s := forward.WithPath(p), train.Schedule{Epochs: 3, Batch: 13, Validation: 0.2, Slowdown: 1, Seed: 7}
	fit("classifier", stack[T]([]int{100, 70, 20, 5}, forward.ReLU, forward.Softmax, path), train.CrossEntropy, train.AdamW{WeightDecay: 0.1}, 40, s)
	fit("policy", stack[T]([]int{17, 64, 6}, forward.Tanh, forward.Identity, path), train.SquaredError, train.SGD{Rate: 0.05, Momentum: 0.9, WeightDecay: 0.01}, 40, s)

	trainer := must(train.New(recommender[T](path), train.BinaryCrossEntropy, train.AdamW{Rate: 0.01}))
	in, want := visits[T](40)
	compare("recommender", trainer, must(trainer.FitFields(t.Context(), in, want, s)))

	threads := []int{3, 2, 1}
	if testing.Short() {
		threads = threads[:1]
	}
	for _, threads := range threads { // the batch is just large enough to be shared
		n := stack[T]([]int{300, 130, 3}, forward.SiLU, forward.Identity, path, forward.WithThreads(threads))
		fit("threads", n, train.SquaredError, train.AdamW{}, 222, train.Schedule{Epochs: 1, Batch: 220, Validation: 0.005})
	}
}
