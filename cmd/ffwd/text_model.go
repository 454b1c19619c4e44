package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// textFlags override what a text model's folder says, and say how texts are given.
type textFlags struct {
	Prompt     *string `group:"Text" placeholder:"TEXT" xor:"prompt" help:"Put this before each text, such as 'query: ' (default: the folder's)."`
	PromptName string  `group:"Text" placeholder:"NAME" xor:"prompt" help:"Use the prompt that the folder has under this name."`
	MaxLength  *int    `group:"Text" placeholder:"TOKENS" help:"Cut texts at this length (default: the folder's)."`
	Pooling    string  `group:"Text" placeholder:"MODE" help:"How the tokens' vectors become one: mean, cls, max, lasttoken, weightedmean or mean_sqrt_len_tokens."`
	Normalize  bool    `group:"Text" help:"Scale embeddings to a length of 1."`
	ONNX       string  `group:"Text" name:"onnx" placeholder:"FILE" help:"Load the network from this file within the folder."`

	Query *string `group:"Text" placeholder:"TEXT" help:"Pair this query with each text, for a reranker."`
	Lines bool    `group:"Text" help:"Take each line as a text, whatever the file looks like."`
}

var errNeedsFolder = cli.Usagef("the flags for text, such as --prompt and --pooling, need a text model's folder")

// A textSource is a text model's folder, ready to load.
type textSource struct {
	textFlags
	path         string
	files        fs.FS
	quantization forward.Quantization
}

func (f modelFlags) openText(path string) (textSource, error) {
	if len(f.Select)+len(f.Length)+len(f.Activations)+len(f.Layers) > 0 {
		return textSource{}, cli.Usagef("--select, --length, --activations and --layers are not for a text model's folder")
	}
	return textSource{f.textFlags, path, os.DirFS(path), f.quantization()}, nil
}

// load applies opts after those that the flags ask for.
func (s textSource) load(opts ...forward.Option) (*text.Model, error) {
	all := []text.Option{
		text.WithNetwork(forward.WithQuantization(s.quantization)), text.WithNetwork(opts...),
		text.WithPooling(text.Pooling(s.Pooling)), text.WithONNX(s.ONNX),
	}
	if s.Prompt != nil {
		all = append(all, text.WithPrompt(*s.Prompt))
	}
	if s.MaxLength != nil {
		all = append(all, text.WithMaxLength(*s.MaxLength))
	}
	if s.Normalize {
		all = append(all, text.WithNormalization())
	}
	model, err := text.LoadFS(s.files, all...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	if s.PromptName == "" {
		return model, nil
	}
	prompts := model.Info().Prompts
	if prompt, ok := prompts[s.PromptName]; ok {
		return model.Prompted(prompt), nil
	}
	return nil, cli.Usagef("%s has no prompt named %q, only %q: give the text with --prompt", s.path, s.PromptName, slices.Sorted(maps.Keys(prompts)))
}

// loadToRun is load for a command that needs results.
func (s textSource) loadToRun(opts ...forward.Option) (*text.Model, error) {
	model, err := s.load(opts...)
	if err != nil {
		return nil, err
	}
	if info := model.Info(); info.Task == text.Embeds && info.Pooling == nil {
		return nil, cli.Usagef("%s does not say how to pool its tokens' vectors: look in the model's card, and give --pooling, such as mean or cls", s.path)
	}
	return model, nil
}
