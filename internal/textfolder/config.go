package textfolder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/forward"
)

// Config is transformers' config.json.
type Config struct {
	Type          string `json:"model_type"`
	Architectures []string

	Vocabulary int     `json:"vocab_size"`
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Positions  int     `json:"max_position_embeddings"`
	TokenTypes int     `json:"type_vocab_size"`
	Epsilon    float32 `json:"layer_norm_eps"`
	Activation string  `json:"hidden_act"`
	PadID      int     `json:"pad_token_id"`

	ProblemType string         `json:"problem_type"`
	LabelNames  map[int]string `json:"id2label"`
	LabelCount  int            `json:"num_labels"`

	// What only an ONNX file can give us.
	PositionKind   string                     `json:"position_embedding_type"`
	Decoder        bool                       `json:"is_decoder"`
	CrossAttention bool                       `json:"add_cross_attention"`
	PrunedHeads    map[string][]int           `json:"pruned_heads"`
	CustomCode     map[string]json.RawMessage `json:"auto_map"`
	Quantization   map[string]json.RawMessage `json:"quantization_config"`
}

// Activations are those that Config.Activation can name.
var Activations = map[string]forward.Activation{
	"gelu": forward.GELU, "gelu_python": forward.GELU,
	"gelu_new": forward.GELUTanh, "gelu_fast": forward.GELUTanh, "gelu_pytorch_tanh": forward.GELUTanh,
	"relu": forward.ReLU, "silu": forward.SiLU, "swish": forward.SiLU, "mish": forward.Mish, "tanh": forward.Tanh,
}

// IsRoBERTa also tells the models that differ from it in their tokenizers alone.
func (c *Config) IsRoBERTa() bool {
	return c.Type == "roberta" || c.Type == "xlm-roberta" || c.Type == "camembert"
}

// FirstPosition is not 0 in the models from fairseq, which keep the first positions for padding.
func (c *Config) FirstPosition() int {
	if c.IsRoBERTa() || c.Type == "mpnet" {
		return c.PadID + 1
	}
	return 0
}

func (f *Folder) readConfig(fsys fs.FS) error {
	// The values are transformers' defaults.
	file := struct {
		Config
		// DistilBERT has its own names.
		Dim               int
		HiddenDim         int    `json:"hidden_dim"`
		NLayers           int    `json:"n_layers"`
		NHeads            int    `json:"n_heads"`
		DistilledFunction string `json:"activation"`

		OldRankActivation string `json:"sbert_ce_default_activation_function"`
		Sentence          struct {
			RankActivation string `json:"activation_fn"`
		} `json:"sentence_transformers"`
	}{Config: Config{TokenTypes: 2, Epsilon: 1e-12, Activation: "gelu", PadID: 1, LabelCount: 2}}
	found, err := ReadJSON(fsys, path.Join(f.Root, "config.json"), &file)
	if !found {
		return errors.New("there is no config.json, which every text model has")
	}
	if err != nil {
		return err
	}
	if f.Config = file.Config; f.Type == "distilbert" {
		f.Width, f.InnerWidth, f.Layers, f.Heads = file.Dim, file.HiddenDim, file.NLayers, file.NHeads
		f.Activation, f.Epsilon, f.TokenTypes = cmp.Or(file.DistilledFunction, "gelu"), 1e-12, 0
	}
	if err := f.readTask(); err != nil {
		return fmt.Errorf("config.json: %w", err)
	}
	f.RankActivation, err = torchActivation(cmp.Or(file.Sentence.RankActivation, file.OldRankActivation), forward.Sigmoid)
	return err
}

func (f *Folder) readTask() error {
	endsIn := func(suffix string) bool {
		return slices.ContainsFunc(f.Architectures, func(name string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case f.Pooling != nil:
		return nil // sentence-transformers ignores any head
	case endsIn("ForSequenceClassification"):
		f.Task = Classification
	case endsIn("ForTokenClassification"):
		f.Task = Tagging
	default:
		return nil
	}
	count := cmp.Or(len(f.LabelNames), f.LabelCount)
	if count < 1 || count > 1<<20 {
		return fmt.Errorf("num_labels is %d", count)
	}
	for id := range count {
		name, ok := f.LabelNames[id]
		if len(f.LabelNames) == 0 {
			name = "LABEL_" + strconv.Itoa(id)
		} else if !ok {
			return fmt.Errorf("id2label has %d labels, but none for %d", count, id)
		}
		f.Labels = append(f.Labels, name)
	}
	return nil
}

// ClassActivation is what transformers' pipeline applies to a classifier's logits.
func (f *Folder) ClassActivation() forward.Activation {
	switch {
	case f.ProblemType == "regression":
		return forward.Identity
	case f.ProblemType == "multi_label_classification", f.Task == Classification && len(f.Labels) == 1:
		return forward.Sigmoid
	}
	return forward.Softmax
}

// checkBuildable names what keeps us from building the network from its weights.
func (c *Config) checkBuildable() error {
	_, knownActivation := Activations[c.Activation]
	for _, setting := range []struct {
		name    string
		refused bool
	}{
		{fmt.Sprintf("the model_type %q", c.Type), c.Type != "bert" && c.Type != "distilbert" && !c.IsRoBERTa()},
		{fmt.Sprintf("the position_embedding_type %q", c.PositionKind), c.PositionKind != "" && c.PositionKind != "absolute"},
		{fmt.Sprintf("the activation %q", c.Activation), !knownActivation},
		{"is_decoder", c.Decoder},
		{"add_cross_attention", c.CrossAttention},
		{"pruned_heads", len(c.PrunedHeads) > 0},
		{"the custom code in auto_map", len(c.CustomCode) > 0},
		{"quantization_config", len(c.Quantization) > 0},
	} {
		if setting.refused {
			return fmt.Errorf("%s is not implemented", setting.name)
		}
	}
	return nil
}

// torchActivation reads the name of a class, such as "torch.nn.modules.activation.Tanh".
func torchActivation(class string, usual forward.Activation) (forward.Activation, error) {
	if class == "" {
		return usual, nil
	}
	f, ok := map[string]forward.Activation{
		".Identity": forward.Identity, ".Sigmoid": forward.Sigmoid, ".Tanh": forward.Tanh,
		".ReLU": forward.ReLU, ".GELU": forward.GELU, ".SiLU": forward.SiLU,
	}[path.Ext(class)]
	if !ok || !strings.HasPrefix(class, "torch.") {
		return f, fmt.Errorf("the activation function %q is not implemented", class)
	}
	return f, nil
}
