package text

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/textfolder"
	"github.com/fastforward/fastforward/text/internal/tokenizer"
)

// A Model is a tokenizer and a network. Any number of goroutines may use it at once.
type Model struct {
	folder    *textfolder.Folder
	tokenizer *tokenizer.Tokenizer
	encoder   *encoder
	// head takes a pooled vector to an embedding, or logits to probabilities.
	head, rankHead *forward.Network[float32]

	length, batchSize int // in tokens
	prompt            string
	unpooled          int // how many tokens at the start the pooling leaves out
}

// A Task is what a model is for.
type Task string

// The tasks.
const (
	Embeds     Task = "embedding"      // [Model.Embed]
	Classifies Task = "classification" // [Model.Classify] and, with one label, [Model.Rank]
	Tags       Task = "tagging"        // [Model.Tag]
)

// Info describes a model, as its folder and the options have set it up.
type Info struct {
	Task         Task
	Architecture string // the model_type, such as "bert"
	File         string // of the network, within the folder
	Tokenizer    string // "WordPiece", "Unigram" or "BPE"
	MaxLength    int    // in tokens

	Prompt  string            // the one in use
	Prompts map[string]string // those that the folder names, such as "query"

	Pooling    []Pooling // their results lie side by side; none if the folder does not say
	Dimensions int       // of an embedding
	Normalized bool      // embeddings have a length of 1, so that a dot product is a cosine

	Labels []string
}

// Info returns a description of the model.
func (m *Model) Info() Info {
	f := m.folder
	info := Info{
		Task: m.task(), Architecture: f.Type, File: f.Weights, Tokenizer: m.tokenizer.Kind, MaxLength: m.length,
		Prompt: m.prompt, Prompts: maps.Clone(f.Prompts), Labels: slices.Clone(f.Labels),
	}
	for _, mode := range f.Pooling {
		info.Pooling = append(info.Pooling, Pooling(mode))
	}
	if len(f.Pooling) > 0 {
		info.Dimensions, info.Normalized = m.head.Outputs(), endsNormalized(f)
	}
	return info
}

func (m *Model) task() Task { return Task(m.folder.Task) }

func (m *Model) require(task Task) error {
	if m.task() != task {
		return fmt.Errorf("the model is for %s, not for %s", m.task(), task)
	}
	return nil
}

// Tokenizer returns the model's tokenizer, which cuts where the model does. It adds no prompt.
func (m *Model) Tokenizer() *Tokenizer { return &Tokenizer{m.tokenizer, m.length} }

// Network returns the network that takes the tokens. Pooling and probabilities come after it.
func (m *Model) Network() *forward.Network[float32] { return m.encoder.network }

// Prompted returns the model with another prompt, as [WithPrompt] sets it. The two share their weights.
func (m *Model) Prompted(prompt string) *Model {
	prompted := *m
	prompted.prompt, prompted.unpooled = prompt, 0
	if m.folder.SkipPrompt && prompt != "" {
		// sentence-transformers counts the special token before the prompt too.
		tokens, _ := new(tokenizer.Encoder).Encode(context.Background(), m.tokenizer, m.length, prompt)
		if prompted.unpooled = tokens.Len(); tokens.Template[len(tokens.Template)-1].Text == tokenizer.Special {
			prompted.unpooled--
		}
	}
	return &prompted
}
