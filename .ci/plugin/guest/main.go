// Guest prints the same results whether it is built as a program or as a plugin,
// in which reading a global variable clobbers a register.
package main

import (
	"fmt"
	"log"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

func main() { Print() }

// Print runs tiles, sparse tiles, activations and dot products on every path.
func Print() {
	widths := []int{131, 150, 37, 5}
	flat := make([]float32, forward.NumWeights(widths...))
	for i := range flat {
		flat[i] = float32(i%3*(i%23-11)) / 128
	}
	for _, p := range dot.Paths() {
		for _, hidden := range []forward.Activation{forward.ReLU, forward.GELU, forward.Tanh} {
			net, err := forward.FromFlat(widths, flat, hidden, forward.Softmax, forward.WithPath(p))
			if err != nil {
				log.Fatal(err)
			}
			for _, rows := range []int{1, 13} {
				out := make([]float32, rows*net.Outputs())
				if err := net.Run(out, flat[:rows*net.Inputs()]); err != nil {
					log.Fatal(err)
				}
				fmt.Println(p, hidden, out, dot.ProductOn(p, flat, flat))
			}
		}
	}
}
