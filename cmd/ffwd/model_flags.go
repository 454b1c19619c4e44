package main

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"github.com/fastforward/fastforward/forward"
)

// stackFlags say what a safetensors file leaves out.
type stackFlags struct {
	Activations activationList `group:"Safetensors" placeholder:"NAME,..." help:"One activation per layer, such as relu,leaky_relu(0.1),identity."`
	Layers      []string       `group:"Safetensors" placeholder:"NAME" help:"The layers in the order they run, where names and widths do not tell."`
}

// modelFlags also say what to compute, and how.
type modelFlags struct {
	Select   []string `group:"Model" placeholder:"OUTPUT" help:"Compute only these outputs, in this order."`
	Quantize *string  `group:"Model" placeholder:"TYPE" enum:"int16,int8" help:"Run the layers that gain from it on int16 or int8: faster, and less exact."`

	lengthFlags
	stackFlags
	textFlags
}

func (f modelFlags) quantization() forward.Quantization {
	if f.Quantize == nil {
		return 0
	}
	return map[string]forward.Quantization{"int16": forward.Int16, "int8": forward.Int8}[*f.Quantize]
}

// lengthFlags turn a model with open axes into one whose rows are all alike.
type lengthFlags struct {
	Length []inputLength `group:"Model" placeholder:"INPUT=STEPS" help:"Fix the open axis of an input, so that a table or an array can hold its rows."`
}

type inputLength struct {
	input string
	steps int
}

func (l *inputLength) UnmarshalText(text []byte) (err error) {
	at := bytes.LastIndexByte(text, '=')
	if l.steps, err = strconv.Atoi(string(text[at+1:])); err != nil || at < 1 || l.steps < 1 {
		return fmt.Errorf("%q is not an input and a number of steps, as in input_ids=128", text)
	}
	l.input = string(text[:at])
	return nil
}

type activationList []forward.Activation

// activationEntry keeps the comma of "clip(0,6)" within one entry.
var activationEntry = regexp.MustCompile(`([^,(]*(?:\([^)]*\))?[^,]*),`)

func (l *activationList) UnmarshalText(text []byte) error {
	for _, entry := range activationEntry.FindAllStringSubmatch(string(text)+",", -1) {
		activation, err := forward.ParseActivation(entry[1])
		if err != nil {
			return err
		}
		*l = append(*l, activation)
	}
	return nil
}
