package text

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/textfolder"
	"github.com/fastforward/fastforward/onnx"
)

// The fields of an encoder, as transformers names them.
const (
	idsField       = "input_ids"
	typesField     = "token_type_ids"
	positionsField = "position_ids"
	maskField      = "attention_mask"

	statesField     = "last_hidden_state"
	logitsField     = "logits"
	firstTokenField = "first_token" // our own: the first of the states
)

var inputFields = []string{idsField, typesField, positionsField, maskField}

// An encoder is the network that takes a model's tokens.
type encoder struct {
	network *forward.Network[float32]
	forward.Signature
	result int // the one of the Outputs that we use
}

func (e *encoder) width() int { return e.Outputs[e.result].Width }

func loadEncoder(fsys fs.FS, f *textfolder.Folder, opts []forward.Option) (*encoder, error) {
	if !f.ONNX {
		network, err := buildBERT(fsys, f, opts)
		if err != nil {
			return nil, err
		}
		return &encoder{network: network, Signature: network.Signature()}, nil
	}
	model, err := onnx.LoadFS[float32](fsys, f.Weights, opts...)
	if err != nil {
		return nil, err
	}
	e := &encoder{network: model.Network, Signature: model.Signature()}
	if err := e.findFields(f); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Weights, err)
	}
	return e, nil
}

// findFields checks the inputs of an ONNX file, and chooses among its outputs.
func (e *encoder) findFields(f *textfolder.Folder) error {
	for _, in := range e.Inputs {
		if !slices.Contains(inputFields, in.Name) {
			return fmt.Errorf("the input %q is none of %q", in.Name, inputFields)
		}
		if in.Axis == "" || in.Width != 1 {
			return fmt.Errorf("the input %q must have one element for each of any number of tokens: export it with a dynamic length", in.Name)
		}
	}
	if i := slices.IndexFunc(e.Outputs, func(out forward.Field) bool { return out.InnerAxis != "" }); i >= 0 {
		return fmt.Errorf("the output %q grows with the square of the length: leave it out with forward.WithOutputs", e.Outputs[i].Name)
	}

	want, usual := "a vector for each token", []string{statesField, "token_embeddings", firstTokenField}
	if f.Task != textfolder.Embedding {
		want, usual = fmt.Sprintf("the logits of the %d labels in config.json", len(f.Labels)), []string{logitsField}
	}
	var fitting []int
	for i, out := range e.Outputs {
		fits := out.Width == len(f.Labels) && (out.Axis != "") == (f.Task == textfolder.Tagging)
		if f.Task == textfolder.Embedding {
			fits = out.Axis != "" && out.Runs <= 1 && out.Name != logitsField || out.Name == firstTokenField && poolsFirstToken(f)
		}
		if fits && slices.Contains(usual, out.Name) {
			e.result = i
			return nil
		}
		if fits {
			fitting = append(fitting, i)
		}
	}
	if len(fitting) != 1 {
		return fmt.Errorf("%d outputs could be %s, and none is named %q", len(fitting), want, usual[0])
	}
	e.result = fitting[0]
	return nil
}

func poolsFirstToken(f *textfolder.Folder) bool {
	return slices.Equal(f.Pooling, []string{string(FirstToken)}) && !f.SkipPrompt
}
