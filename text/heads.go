package text

import (
	"io/fs"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/textfolder"
)

// buildHeads builds the small networks that finish what the encoder gives. They are never quantised.
func (m *Model) buildHeads(fsys fs.FS, path forward.Option) (err error) {
	f := m.folder
	activation := func(a forward.Activation) (*forward.Network[float32], error) {
		g := forward.NewGraph[float32](len(f.Labels))
		return g.Build(g.Apply(a, g.Input()), path)
	}
	switch f.Task {
	case textfolder.Tagging:
		m.head, err = activation(forward.Softmax)
	case textfolder.Classification:
		if m.head, err = activation(f.ClassActivation()); err == nil {
			m.rankHead, err = activation(f.RankActivation)
		}
	case textfolder.Embedding:
		if len(f.Pooling) > 0 {
			b := builder{Graph: forward.NewGraph[float32](len(f.Pooling) * m.encoder.width())}
			m.head, err = b.build(func() forward.Output { return forward.Output{Name: "embedding", Value: b.modules(fsys, f)} }, []forward.Option{path})
		}
	}
	return err
}

// modules describes what sentence-transformers does after pooling.
func (b *builder) modules(fsys fs.FS, f *textfolder.Folder) forward.Value {
	x := b.Input()
	for _, module := range f.Modules {
		switch module.Kind {
		case textfolder.Dense:
			b.withFile(fsys, module.Weights, func() {
				x = b.layer(x, "linear", module.In, module.Out, module.Bias, module.Activation)
			})
		case textfolder.LayerNorm:
			b.withFile(fsys, module.Weights, func() { x = b.layerNorm(x, "norm", 1e-5) })
		case textfolder.Normalize:
			length := b.Apply(forward.Sqrt, b.Reduce(forward.Sum, b.Combine(forward.Mul, x, x), x.Width()))
			x = b.Combine(forward.Div, x, b.Combine(forward.Max, length, b.Constant(1e-12)))
		case textfolder.Truncate:
			x = b.Slice(x, 0, min(module.Out, x.Width()))
		}
	}
	return x
}
