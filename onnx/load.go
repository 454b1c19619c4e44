package onnx

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/fuse"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/onnx/internal/export"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/lower"
)

// Load reads the named file, and any external data from the folder it is in.
// The network computes in T, whatever the precision of the file.
func Load[T dot.Float](path string, opts ...forward.Option) (*Model[T], error) {
	return withSource(modelfile.Host{}, path, beside(path), func(src *source) (*Model[T], error) { return build[T](src, opts) })
}

// LoadFS is [Load] for a file in fsys, such as an embed.FS. It follows no
// symbolic link to external data.
func LoadFS[T dot.Float](fsys fs.FS, name string, opts ...forward.Option) (*Model[T], error) {
	return withSource(fsys, name, besideIn(fsys, name), func(src *source) (*Model[T], error) { return build[T](src, opts) })
}

// LoadBytes is [Load] for the contents of a file that has no external data.
// The model does not keep data.
func LoadBytes[T dot.Float](data []byte, opts ...forward.Option) (*Model[T], error) {
	src, err := decode(data)
	if err != nil {
		return nil, withPublicType(err)
	}
	m, err := build[T](src, opts)
	return m, withPublicType(err)
}

// Inspect reads and checks the named file as [Load] does, but builds no network.
// Of the options, only [forward.WithOutputs] and [forward.WithLength] matter.
func Inspect(path string, opts ...forward.Option) (Info, error) {
	return withSource(modelfile.Host{}, path, beside(path), func(src *source) (Info, error) {
		// Lowered in their own precision, weights are neither copied nor rounded to infinity.
		if !slices.ContainsFunc(src.Tensors(), func(t *ir.Tensor) bool { return t.Type == ir.Float64 }) {
			if info, err := inspect[float32](src, opts); !errors.Is(err, lower.ErrNeedsFloat64) {
				return info, err
			}
		}
		return inspect[float64](src, opts)
	})
}

func inspect[T dot.Float](src *source, opts []forward.Option) (Info, error) {
	settings, err := network.NewSettings(opts)
	if err != nil {
		return Info{}, err
	}
	g, precision, err := toGraph[T](*src, settings)
	if err != nil {
		return Info{}, err
	}
	fuse.Formulas(g)
	g.MarkGapFillers()
	return newInfo(g, precision, src), nil
}

func build[T dot.Float](src *source, opts []forward.Option) (*Model[T], error) {
	settings, err := network.NewSettings(opts)
	if err != nil {
		return nil, err
	}
	g, precision, err := toGraph[T](*src, settings)
	if err != nil {
		return nil, err
	}
	settings.Outputs, settings.Lengths = nil, nil // The graph has them built in.
	n, err := network.New(g, settings)
	if err != nil {
		return nil, err
	}
	return &Model[T]{(*forward.Network[T])(n), newInfo(n.Structure(), precision, src)}, nil
}

// toGraph returns the graph of the chosen outputs, with the chosen lengths. It restores a
// file that Save wrote, and lowers any other.
func toGraph[T dot.Float](src source, s network.Settings) (*graph.Graph[T], Precision, error) {
	if src.saved != nil {
		saved := src
		saved.Model = src.saved
		if err := saved.readExternal(); err != nil {
			return nil, 0, err
		}
		if g, savedAs := export.Restore[T](saved.Model, saved.bytes); g != nil {
			if s.Outputs != nil {
				if err := g.KeepOutputs(s.Outputs); err != nil {
					return nil, 0, err
				}
			}
			return g, savedAs.Precision(), g.FixLengths(s.Lengths)
		}
	}
	// A model that cannot run is refused before its weights are read.
	var err error
	if src.Model, err = lower.Select(src.Model, s.Outputs); err != nil {
		return nil, 0, err
	}
	if err := src.readExternal(); err != nil {
		return nil, 0, err
	}
	return lower.Model[T](src.Model, src.bytes, s.Lengths)
}
