package forward

import (
	"testing"

	"github.com/fastforward/fastforward/internal/graph"
)

func TestParseActivation(t *testing.T) {
	cases := map[string]Activation{
		" ReLU ": ReLU, "LeakyReLU": LeakyReLU(0.01), "leaky_relu( 0.25 )": LeakyReLU(0.25), "LogSoftmax": LogSoftmax,
		"linear": Identity, "relu6": Clip(0, 6), "Hardtanh(-2, 2)": Clip(-2, 2), "swish": SiLU,
	}
	for _, f := range graph.Functions {
		if !f.Internal {
			cases[named(f.Name).String()] = named(f.Name)
		}
	}
	for text, want := range cases {
		if got, err := ParseActivation(text); got != want || err != nil {
			t.Errorf("ParseActivation(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, message := range map[string]string{
		"": "unknown", "to_float16": "unknown", "rellu": "the activations are identity, step", "relu(1)": "write it like relu",
		"clip(1)": "write it like clip(-1,1)", "elu(1": "write it like", "elu(x)": `"x" is not a float32`, "clip(2,1)": "lower bound",
	} {
		_, err := ParseActivation(text)
		wantMention(t, err, message)
	}
}
