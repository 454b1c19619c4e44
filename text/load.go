package text

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/textfolder"
	"github.com/fastforward/fastforward/text/internal/tokenizer"
)

// Load reads the model in a folder. A setting there that would change the
// results, and that this package does not implement, is an error that names it.
func Load(folder string, opts ...Option) (*Model, error) {
	return inFolder(folder, func(fsys fs.FS) (*Model, error) { return LoadFS(fsys, opts...) })
}

// LoadFS is [Load] for the folder at the root of fsys. For one in an embed.FS, use [fs.Sub].
func LoadFS(fsys fs.FS, opts ...Option) (*Model, error) {
	var o options
	for i, opt := range opts {
		if opt == nil {
			return nil, fmt.Errorf("option %d is nil", i)
		}
		opt(&o)
	}
	settings, err := network.NewSettings(o.network)
	if err != nil {
		return nil, err
	}
	f, err := describe(fsys, &o)
	if err != nil {
		return nil, err
	}
	root, err := fs.Sub(fsys, f.Root)
	if err != nil {
		return nil, err
	}

	m := &Model{folder: f}
	var tokenizerErr error
	var loading sync.WaitGroup
	loading.Go(func() { m.tokenizer, tokenizerErr = tokenizer.Load(root, f.Lowercase) })
	m.encoder, err = loadEncoder(fsys, f, o.network)
	loading.Wait()
	if err := cmp.Or(err, tokenizerErr); err != nil {
		return nil, err
	}
	m.batchSize = m.encoder.batchSize(settings.Threads)
	if err := m.chooseLength(o.length); err != nil {
		return nil, err
	}
	if err := m.buildHeads(fsys, forward.WithPath(settings.Path)); err != nil {
		return nil, err
	}
	return m.Prompted(*cmp.Or(o.prompt, &f.Prompt)), nil
}

// describe returns the folder's settings, as the options change them.
func describe(fsys fs.FS, o *options) (*textfolder.Folder, error) {
	f, err := textfolder.Describe(fsys)
	if err != nil {
		return nil, err
	}
	if o.pooling != "" {
		if !slices.Contains(textfolder.PoolingModes, string(o.pooling)) {
			return nil, fmt.Errorf("the pooling %q is none of %s", o.pooling, strings.Join(textfolder.PoolingModes, ", "))
		}
		f.Task, f.Labels, f.Pooling = textfolder.Embedding, nil, []string{string(o.pooling)}
	}
	if o.normalize && !endsNormalized(f) {
		f.Modules = append(f.Modules, textfolder.Module{Kind: textfolder.Normalize})
	}
	if o.onnx != "" {
		f.Weights, f.ONNX = o.onnx, true
		return f, nil
	}
	return f, f.FindWeights(fsys)
}

func endsNormalized(f *textfolder.Folder) bool {
	return len(f.Modules) > 0 && f.Modules[len(f.Modules)-1].Kind == textfolder.Normalize
}

func (m *Model) chooseLength(asked *int) error {
	f := m.folder
	m.length = cmp.Or(f.MaxLength, m.tokenizer.MaxLength)
	if asked != nil {
		m.length = *asked
	}
	if f.Positions > 0 {
		limit := f.Positions - f.FirstPosition()
		if asked != nil && *asked > limit {
			return fmt.Errorf("the length %d is more than the %d positions that the model has", *asked, limit)
		}
		if asked == nil {
			m.length = min(cmp.Or(m.length, limit), limit)
		}
	}
	if m.length == 0 && asked == nil {
		return errors.New("the folder does not say how many tokens the model takes: give text.WithMaxLength, or ffwd's --max-length")
	}
	if least := m.tokenizer.Pair.Specials() + 1; m.length < least {
		return fmt.Errorf("the length is %d, but must be at least %d to leave room for text", m.length, least)
	}
	return nil
}
