package text

import "github.com/fastforward/fastforward/forward"

// An Option overrides what a model's folder says, or says what it leaves out.
type Option func(*options)

type options struct {
	network   []forward.Option
	prompt    *string
	length    *int
	pooling   Pooling
	normalize bool
	onnx      string
}

// WithNetwork passes options to the network, such as [forward.WithQuantization] and [forward.WithThreads].
func WithNetwork(opts ...forward.Option) Option {
	return func(o *options) { o.network = append(o.network, opts...) }
}

// WithPrompt puts a prompt, such as e5's "query: ", before each text or each query, in
// place of the folder's default. [Model.Prompted] gives one model several prompts.
func WithPrompt(prompt string) Option { return func(o *options) { o.prompt = &prompt } }

// WithMaxLength cuts texts at this many tokens, the special ones and the prompt's included.
func WithMaxLength(tokens int) Option { return func(o *options) { o.length = &tokens } }

// WithPooling says how the vectors of a text's tokens become one. It makes any model one that embeds.
func WithPooling(p Pooling) Option { return func(o *options) { o.pooling = p } }

// WithNormalization scales embeddings to a length of 1, even if the folder does not ask for it.
func WithNormalization() Option { return func(o *options) { o.normalize = true } }

// WithONNX loads the network from this file of the folder, such as "onnx/model_quantized.onnx".
func WithONNX(name string) Option { return func(o *options) { o.onnx = name } }
