package train_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

// A network of 2 inputs, hidden layers of 4, 2 and 2, and 3 outputs learns to
// tell the inside of a circle from what lies to the left and to the right of it.
func ExampleTrainer_Fit() {
	var in, want []float32
	for x := float32(-2); x <= 2; x += 0.25 {
		for y := float32(-2); y <= 2; y += 0.25 {
			class := []float32{0, 0, 1}
			if x*x+y*y < 1.5 {
				class = []float32{1, 0, 0}
			} else if x < 0 {
				class = []float32{0, 1, 0}
			}
			in, want = append(in, x, y), append(want, class...)
		}
	}

	start, err := forward.New(train.Layers[float32]([]int{2, 4, 2, 2, 3}, forward.Tanh, forward.Softmax, 1))
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := train.New(start, train.CrossEntropy, train.AdamW{Rate: 0.02})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := trainer.Fit(context.Background(), in, want, train.Schedule{Epochs: 200, Validation: 0.2, Patience: 30}); err != nil {
		log.Fatal(err)
	}
	network, err := trainer.Network()
	if err != nil {
		log.Fatal(err)
	}

	scores := make([]float32, 3)
	for _, point := range [][]float32{{0.1, -0.3}, {-1.8, 0.4}, {1.3, 1.6}} {
		if err := network.Run(scores, point); err != nil {
			log.Fatal(err)
		}
		fmt.Println(point, []string{"inside", "left", "right"}[slices.Index(scores, slices.Max(scores))])
	}
	// Output:
	// [0.1 -0.3] inside
	// [-1.8 0.4] left
	// [1.3 1.6] right
}

// A network learns which 4-bit numbers are divisible by three.
func ExampleTrainer_Step() {
	var bits, divisible []float32
	for n := range 16 {
		bits = append(bits, float32(n>>3&1), float32(n>>2&1), float32(n>>1&1), float32(n&1))
		divisible = append(divisible, []float32{1, 0, 0}[n%3])
	}

	network, err := forward.New(train.Layers[float32]([]int{4, 16, 1}, forward.Tanh, forward.Sigmoid, 1))
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := train.New(network, train.BinaryCrossEntropy, train.AdamW{Rate: 0.05})
	if err != nil {
		log.Fatal(err)
	}
	for range 500 {
		if _, err := trainer.Step(bits, divisible); err != nil {
			log.Fatal(err)
		}
	}

	// The network could have been serving all along. Now it takes the new weights.
	weights, err := trainer.Weights()
	if err == nil {
		err = network.SetWeights(weights)
	}
	chances := make([]float32, 16)
	if err == nil {
		err = network.Run(chances, bits)
	}
	if err != nil {
		log.Fatal(err)
	}
	for n, chance := range chances {
		if chance > 0.5 {
			fmt.Print(n, " ")
		}
	}
	// Output: 0 3 6 9 12 15
}
