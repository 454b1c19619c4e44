package onnx_test

import (
	"fmt"
	"log"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

// A recurrent model runs on a stream one step at a time, with its state passed in and out. The loop allocates nothing.
func Example_stream() {
	model, err := onnx.Load[float32]("../testdata/sequences/gru_policy/model.onnx")
	if err != nil {
		log.Fatal(err)
	}
	seen, action := make([]float32, 7), make([]float32, 3)
	state, next := make([]float32, 2*20), make([]float32, 2*20)
	in := []forward.Data{forward.Floats("seen", seen), forward.Floats("state", state)}
	out := []forward.Data{forward.Floats("action", action), forward.Floats("next_state", next)}
	for range 3 {
		seen[0] = 1 // The same observation gives other actions, as the state changes.
		if err := model.RunFields(out, in); err != nil {
			log.Fatal(err)
		}
		copy(state, next)
		fmt.Printf("%.3f\n", action)
	}
	// Output:
	// [0.093 0.299 -0.071]
	// [0.005 0.267 -0.082]
	// [-0.039 0.208 -0.196]
}
