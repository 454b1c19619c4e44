package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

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

// isFolder tells a text model from a file.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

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

func (i *inspectCommand) inspectText(c *console) error {
	source, err := i.openText(i.Model)
	if err != nil {
		return err
	}
	model, err := source.load()
	if err != nil {
		return err
	}
	info := model.Info()
	var l cli.Listing
	l.Addf("Task\t%s", info.Task)
	l.Addf("Network\t%s, from %s", cli.Printable(info.Architecture), cli.Printable(info.File))
	l.Addf("Tokenizer\t%s, up to %d tokens", info.Tokenizer, info.MaxLength)
	if info.Prompt != "" {
		l.Addf("Prompt\t%q", info.Prompt)
	}
	for _, name := range slices.Sorted(maps.Keys(info.Prompts)) {
		if info.Prompts[name] != "" {
			l.Addf("Prompt %q\t%q", name, info.Prompts[name])
		}
	}
	if info.Task != text.Embeds {
		l.Addf("Labels\t%s", cli.Printable(strings.Join(info.Labels, ", ")))
	} else {
		l.Addf("Pooling\t%s", cmp.Or(strings.Trim(fmt.Sprint(info.Pooling), "[]"), "not stated: give --pooling"))
	}
	if info.Dimensions > 0 {
		l.Addf("Embedding\t%d numbers, %s", info.Dimensions, map[bool]string{true: "of length 1", false: "not normalised"}[info.Normalized])
	}
	listSteps(&l, model.Network())
	return l.Print(c.stdout)
}
