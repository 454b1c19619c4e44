package text

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/textfolder"
)

// A family is the names under which a variant of BERT keeps its tensors.
type family struct {
	prefix                                   string // of the encoder, in a file that also has a head
	block                                    string // with %d for its number
	query, key, value, output, attentionNorm string
	expand, contract, blockNorm              string
	pooler, classifier                       string // the two layers that classify a whole text
	poolerActivation                         forward.Activation
}

func familyOf(c *textfolder.Config) family {
	if c.Type == "distilbert" {
		return family{
			"distilbert.", "transformer.layer.%d.",
			"attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "sa_layer_norm",
			"ffn.lin1", "ffn.lin2", "output_layer_norm",
			"pre_classifier", "classifier", forward.ReLU,
		}
	}
	f := family{
		"bert.", "encoder.layer.%d.",
		"attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense", "attention.output.LayerNorm",
		"intermediate.dense", "output.dense", "output.LayerNorm",
		"bert.pooler.dense", "classifier", forward.Tanh,
	}
	if c.IsRoBERTa() {
		f.prefix, f.pooler, f.classifier = "roberta.", "classifier.dense", "classifier.out_proj"
	}
	return f
}

// buildBERT builds the network of a BERT, RoBERTa or DistilBERT, with the fields that its ONNX export would have.
func buildBERT(fsys fs.FS, f *textfolder.Folder, opts []forward.Option) (*forward.Network[float32], error) {
	if f.Heads < 1 || f.Width%f.Heads != 0 || f.Layers < 1 {
		return nil, fmt.Errorf("config.json: a model cannot have %d layers of width %d with %d heads", f.Layers, f.Width, f.Heads)
	}
	tokens := func(name string) forward.Field {
		return forward.Field{Name: name, Type: forward.Int, Width: 1, Axis: "tokens"}
	}
	inputs := []forward.Field{tokens(idsField), tokens(positionsField)}
	if f.TokenTypes > 0 {
		inputs = append(inputs, tokens(typesField))
	}
	b := builder{Graph: forward.NewGraphOf[float32](inputs...)}
	return b.build(func() forward.Output { return b.bert(fsys, f) }, opts)
}

func (b *builder) bert(fsys fs.FS, f *textfolder.Folder) forward.Output {
	var x forward.Value
	output, names := logitsField, familyOf(&f.Config)
	b.withFile(fsys, f.Weights, func() {
		switch x = b.encoder(&f.Config, names); {
		case f.Task == textfolder.Tagging:
			x = b.linear(x, "classifier", len(f.Labels), forward.Identity)
		case f.Task == textfolder.Classification:
			x = b.linear(b.Step(x, 0), names.pooler, f.Width, names.poolerActivation)
			x = b.linear(x, names.classifier, len(f.Labels), forward.Identity)
		case poolsFirstToken(f):
			x, output = b.Step(x, 0), firstTokenField // The last block then needs little of the other tokens.
		default:
			output = statesField
		}
	})
	return forward.Output{Name: output, Value: x}
}

func (b *builder) encoder(c *textfolder.Config, names family) forward.Value {
	prefix := ""
	if b.has(names.prefix + "embeddings.word_embeddings.weight") {
		prefix = names.prefix
	}
	at := prefix + "embeddings."
	x := b.lookup(b.Field(idsField), at+"word_embeddings", c.Vocabulary, c.Width)
	if c.TokenTypes > 0 {
		x = b.Combine(forward.Add, x, b.lookup(b.Field(typesField), at+"token_type_embeddings", c.TokenTypes, c.Width))
	}
	x = b.Combine(forward.Add, x, b.lookup(b.Field(positionsField), at+"position_embeddings", c.Positions, c.Width))
	x = b.layerNorm(x, at+"LayerNorm", c.Epsilon)

	for i := 0; i < c.Layers && b.err == nil && b.Err() == nil; i++ {
		at := prefix + fmt.Sprintf(names.block, i)
		project := func(x forward.Value, name string) forward.Value {
			return b.linear(x, at+name, c.Width, forward.Identity)
		}
		unname := b.inner().NameNodes(strings.TrimSuffix(at, "."))
		mixed := b.Attention(project(x, names.query), project(x, names.key), project(x, names.value), c.Width/c.Heads)
		x = b.layerNorm(b.Combine(forward.Add, project(mixed, names.output), x), at+names.attentionNorm, c.Epsilon)
		inner := b.linear(x, at+names.expand, c.InnerWidth, textfolder.Activations[c.Activation])
		x = b.layerNorm(b.Combine(forward.Add, project(inner, names.contract), x), at+names.blockNorm, c.Epsilon)
		unname()
	}
	return x
}
