package forward_test

import (
	"fmt"
	"log"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A neuron fires when its sum is strictly above its threshold. The bias is
// minus the threshold. The inputs are the bits of a number, highest first.
func Example_threshold() {
	net, err := forward.New([]forward.Layer[float32]{{
		In: 4, Out: 2,
		Weights: []float32{
			0, 0, 0, 1, // odd
			8, 4, 2, 1, // greater than five
		},
		Bias:       []float32{0, -5},
		Activation: forward.StrictStep,
	}})
	if err != nil {
		log.Fatal(err)
	}
	fired := make([]float32, 2)
	for _, bits := range [][]float32{{0, 1, 0, 0}, {0, 1, 0, 1}, {0, 1, 1, 0}, {0, 1, 1, 1}} {
		if err := net.Run(fired, bits); err != nil {
			log.Fatal(err)
		}
		fmt.Println(bits, "odd:", fired[0], "greater than five:", fired[1])
	}
	// Output:
	// [0 1 0 0] odd: 0 greater than five: 0
	// [0 1 0 1] odd: 1 greater than five: 0
	// [0 1 1 0] odd: 0 greater than five: 1
	// [0 1 1 1] odd: 1 greater than five: 1
}

// XOR from neurons that fire at or above a threshold of 0.2, for all four
// inputs in one call.
func Example_xor() {
	net, err := forward.New([]forward.Layer[float64]{
		{In: 2, Out: 2, Weights: []float64{0.15, 0.15, 0.3, 0.3}, Bias: []float64{-0.2, -0.2}, Activation: forward.Step},
		{In: 2, Out: 1, Weights: []float64{-0.3, 0.3}, Bias: []float64{-0.2}, Activation: forward.Step},
	})
	if err != nil {
		log.Fatal(err)
	}
	out := make([]float64, 4)
	if err := net.Run(out, []float64{0, 0, 0, 1, 1, 0, 1, 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output: [0 1 1 0]
}

// A sigmoid network without biases, with hidden layers of different sizes.
func Example_sigmoid() {
	widths := []int{3, 5, 2, 4, 1}
	var layers []forward.Layer[float32]
	for i, out := range widths[1:] {
		in := widths[i]
		weights := make([]float32, out*in)
		for j := range weights {
			weights[j] = float32(j%5-2) / 2
		}
		layers = append(layers, forward.Layer[float32]{In: in, Out: out, Weights: weights, Activation: forward.Sigmoid})
	}
	net, err := forward.New(layers)
	if err != nil {
		log.Fatal(err)
	}
	out := make([]float32, 1)
	if err := net.Run(out, []float32{1, 0.5, -1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", out[0])
	// Output: 0.4057
}

// A 2-(4,2,2)-3 network with tanh and softmax gets its weights from one slice.
func ExampleNetwork_SetWeights() {
	widths := []int{2, 4, 2, 2, 3}
	flat := make([]float64, forward.NumWeights(widths...))
	net, err := forward.FromFlat(widths, flat, forward.Tanh, forward.Softmax)
	if err != nil {
		log.Fatal(err)
	}
	for i := range flat {
		flat[i] = float64(i+1) / 100
	}
	if err := net.SetWeights(flat); err != nil {
		log.Fatal(err)
	}
	out := make([]float64, 3)
	if err := net.Run(out, []float64{1, 2}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d weights: %.10f\n", len(flat), out)
	// Output: 37 weights: [0.3244045267 0.3332528850 0.3423425883]
}

// A residual block: x + ReLU(layer(LayerNorm(x))).
func ExampleGraph() {
	g := forward.NewGraph[float32](2)
	x := g.Input()
	h := g.Dense(g.Standardize(x, x.Width(), 0), forward.Layer[float32]{
		In: 2, Out: 2, Weights: []float32{1, 0, 0, 10}, Activation: forward.ReLU,
	})
	net, err := g.Build(g.Combine(forward.Add, x, h))
	if err != nil {
		log.Fatal(err)
	}
	out := make([]float32, 2)
	if err := net.Run(out, []float32{3, 7}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output: [3 17]
}

// The plain Go path is there to compare with.
func ExampleWithPath() {
	net, err := forward.FromFlat([]int{1, 1}, []float32{2, 1}, forward.Identity, forward.Identity, forward.WithPath(dot.Generic))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(net.Path())
	// Output: generic
}

// One user is scored against three items. The user is given, and looked up, once.
func ExampleNetwork_RunFields() {
	g := forward.NewGraphOf[float32](
		forward.Field{Name: "user", Width: 1, Type: forward.Int},
		forward.Field{Name: "item", Width: 1, Type: forward.Int})
	user := g.Lookup(g.Field("user"), []float32{1, 0, 1, 2}, 2)
	item := g.Lookup(g.Field("item"), []float32{3, 0, 0, 4, 5, 5}, 2)
	net, err := g.BuildOutputs([]forward.Output{{Name: "score", Value: g.Products(user, item, 2)}})
	if err != nil {
		log.Fatal(err)
	}
	scores := make([]float32, 3)
	for _, items := range [][]int64{{0, 1, 2}, {0, 7, 2}} {
		err := net.RunFields(
			[]forward.Data{forward.Floats("score", scores)},
			[]forward.Data{forward.Ints("user", []int64{1}), forward.Ints("item", items)})
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(scores)
	}
	// Output:
	// [3 8 15]
	// row 1, item[0]: 7 is not an id or a position from -3 to 2
}

// To search many vectors with many queries, make the vectors a layer's weights.
func ExampleGraph_TopK() {
	vectors := []float32{1, 0, 0, 1, 1, 1, -1, 0}
	g := forward.NewGraph[float32](2)
	scores, positions := g.TopK(g.Dense(g.Input(), forward.Layer[float32]{In: 2, Out: 4, Weights: vectors}), 2)
	net, err := g.BuildOutputs([]forward.Output{{Name: "scores", Value: scores}, {Name: "best", Value: g.Convert(positions, forward.Int)}})
	if err != nil {
		log.Fatal(err)
	}
	queries, top, best := []float32{2, 1, -1, 0.5}, make([]float32, 2*2), make([]int64, 2*2)
	err = net.RunFields([]forward.Data{forward.Floats("scores", top), forward.Ints("best", best)}, []forward.Data{forward.Floats("input", queries)})
	fmt.Println(best, top, err)
	// Output: [2 0 3 1] [3 2 1 0.5] <nil>
}
