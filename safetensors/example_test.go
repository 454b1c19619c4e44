package safetensors_test

import (
	"fmt"
	"log"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/safetensors"
)

func ExampleLoad() {
	// The state dict of a model with the layers fc1, fc2 and out.
	const path = "../testdata/models/safetensors_named/model.safetensors"
	network, err := safetensors.Load[float32](path, safetensors.Architecture{
		Activations: []forward.Activation{forward.ReLU, forward.Tanh, forward.Softmax},
	})
	if err != nil {
		log.Fatal(err)
	}
	in := make([]float32, network.Inputs())
	out := make([]float32, network.Outputs())
	if err := network.Run(out, in); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", out)
	// Output: [0.265 0.715 0.020]
}

func ExampleInspect() {
	info, err := safetensors.Inspect("../testdata/models/safetensors_bfloat16/model.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Precision)
	// Output: bfloat16
}
