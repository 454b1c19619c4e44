package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Load reads the named file, and any external data from the folder it is in.
// The network computes in T, whatever the precision of the file.
func Load[T dot.Float](path string, opts ...forward.Option) (*Model[T], error) {
	src, err := readPath(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	m, err := build[T](src, opts)
	return m, inFile(path, err)
}

// LoadFS is [Load] for a file in fsys, such as an embed.FS. It follows no
// symbolic link to external data.
func LoadFS[T dot.Float](fsys fs.FS, name string, opts ...forward.Option) (*Model[T], error) {
	src, err := readFS(fsys, name)
	if err != nil {
		return nil, inFile(name, err)
	}
	m, err := build[T](src, opts)
	return m, inFile(name, err)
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
		return Info{}, inFile(path, err)
	}
	var info Info
	// Lowered in their own precision, weights are neither copied nor rounded to infinity.
	if slices.ContainsFunc(src.stored(), func(t *ir.Tensor) bool { return t.Type == ir.Float64 }) {
		_, _, info, err = lower[float64](src)
	} else {
		_, _, info, err = lower[float32](src)
	}
	return info, inFile(path, err)
}

func build[T dot.Float](src *source, opts []forward.Option) (*Model[T], error) {
	g, out, info, err := lower[T](src)
	if err != nil {
		return nil, err
	}
	network, err := g.Build(out, opts...)
	if err != nil {
		return nil, err
	}
	return &Model[T]{network, info}, nil
}

// inFile puts the file's name in an error that does not start with it.
func inFile(name string, err error) error {
	if own, ok := errors.AsType[*fs.PathError](err); err == nil || ok && own.Path == name {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}
