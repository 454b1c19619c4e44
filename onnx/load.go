package onnx

import (
	"io/fs"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/lower"
)

// Load reads the named file, and any external data from the folder it is in.
// The network computes in T, whatever the precision of the file.
func Load[T dot.Float](path string, opts ...forward.Option) (*Model[T], error) {
	src, err := readPath(path)
	if err != nil {
		return nil, modelfile.Named(path, err)
	}
	m, err := build[T](src, opts)
	return m, modelfile.Named(path, err)
}

// LoadFS is [Load] for a file in fsys, such as an embed.FS. It follows no
// symbolic link to external data.
func LoadFS[T dot.Float](fsys fs.FS, name string, opts ...forward.Option) (*Model[T], error) {
	src, err := readFS(fsys, name)
	if err != nil {
		return nil, modelfile.Named(name, err)
	}
	m, err := build[T](src, opts)
	return m, modelfile.Named(name, err)
}

// LoadBytes is [Load] for the contents of a file that has no external data.
// The model does not keep data.
func LoadBytes[T dot.Float](data []byte, opts ...forward.Option) (*Model[T], error) {
	src, err := decode(data, nil)
	if err != nil {
		return nil, err
	}
	return build[T](src, opts)
}

// Inspect reads and checks the named file as [Load] does, but builds no network.
func Inspect(path string) (Info, error) {
	src, err := readPath(path)
	if err != nil {
		return Info{}, modelfile.Named(path, err)
	}
	var info lower.Info
	// Lowered in their own precision, weights are neither copied nor rounded to infinity.
	if slices.ContainsFunc(src.stored(), func(t *ir.Tensor) bool { return t.Type == ir.Float64 }) {
		_, _, info, err = lower.Model[float64](src.Model, src.bytes)
	} else {
		_, _, info, err = lower.Model[float32](src.Model, src.bytes)
	}
	return newInfo(info), modelfile.Named(path, err)
}

func build[T dot.Float](src *source, opts []forward.Option) (*Model[T], error) {
	g, out, info, err := lower.Model[T](src.Model, src.bytes)
	if err != nil {
		return nil, err
	}
	network, err := g.Build(out, opts...)
	if err != nil {
		return nil, err
	}
	return &Model[T]{network, newInfo(info)}, nil
}
