package dot_test

import (
	"fmt"

	"github.com/fastforward/fastforward/dot"
)

func ExampleProduct() {
	fmt.Println(dot.Product([]float32{1, 2, 3}, []float32{4, 5, 6}))
	// Output: 32
}

func ExampleRows() {
	w := []float64{
		1, 0, 0,
		1, 1, 1,
	}
	out := make([]float64, 2)
	dot.Rows(out, w, []float64{4, 5, 6})
	fmt.Println(out)
	// Output: [4 15]
}

func ExampleProductOn() {
	a, b := []float32{1, 2, 3}, []float32{4, 5, 6}
	best := dot.Paths()[0]
	fmt.Println(dot.ProductOn(best, a, b), dot.ProductOn(dot.Generic, a, b))
	// Output: 32 32
}
