package forward_test

import (
	"fmt"
	"log"

	"github.com/fastforward/fastforward/forward"
)

// A layer on a sparse input is a weighted bag: the sum of each feature's value times its row of weights.
func ExampleData_WithLengths() {
	g := forward.NewGraphOf[float32](
		forward.Field{Name: "features", Type: forward.Int, Width: 1, Axis: "present"},
		forward.Field{Name: "values", Width: 1, Axis: "present"})
	weights := []float32{1, 10, 2, 20, 3, 30, 4, 40} // 4 features of 2 outputs
	terms := g.Combine(forward.Mul, g.Lookup(g.Field("features"), weights, 2), g.Field("values"))
	network, err := g.Build(g.ReduceSteps(forward.Sum, terms))
	if err != nil {
		log.Fatal(err)
	}

	// The rows are {0: 1, 3: 0.5}, {} and {2: 2}.
	out := make([]float32, 3*2)
	err = network.RunFields([]forward.Data{forward.Floats("output", out)}, []forward.Data{
		forward.Ints("features", []int64{0, 3, 2}).WithLengths([]int{2, 0, 1}),
		forward.Floats("values", []float32{1, 0.5, 2}),
	})
	fmt.Println(out, err)
	// Output: [3 30 0 0 6 60] <nil>
}

// Each step attends to itself and to those before it.
func ExampleGraph_Attention() {
	g := forward.NewGraphOf[float32](forward.Field{Name: "x", Width: 2, Axis: "steps"})
	x := g.Field("x")
	query, key := g.Pairs(g.Positions(x), g.Positions(x))
	causal := g.Select(g.Combine(forward.GreaterOrEqual, query, key), g.Constant(0), g.Constant(-1e30))
	network, err := g.Build(g.Attention(x, x, x, 2, causal))
	if err != nil {
		log.Fatal(err)
	}

	in := []forward.Data{forward.Floats("x", []float32{1, 0, 0, 1, 5, 5}).WithLengths([]int{2, 1})}
	size, err := network.OutputSize("output", in)
	if err != nil {
		log.Fatal(err)
	}
	out := make([]float32, size)
	err = network.RunFields([]forward.Data{forward.Floats("output", out)}, in)
	fmt.Printf("%.2f %v\n", out, err)
	// Output: [1.00 0.00 0.33 0.67 5.00 5.00] <nil>
}
