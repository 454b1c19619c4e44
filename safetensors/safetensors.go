// Package safetensors loads a PyTorch state dict of linear layers, as
// safetensors.torch.save_file writes it, into a [forward.Network].
//
// The file holds weights and biases but not the model's code, so the caller
// names the activations. Every tensor must be the weight or the bias of a
// linear layer, in F16, BF16, F32 or F64. Export any other model as ONNX.
//
// # Layer order
//
// Where names first differ in a number, the smaller number runs first: "2"
// before "10", "fc1" before "fc2". Such a family runs without interruption.
// Families and other layers are then put in the one order in which their widths
// chain. If several orders chain, the error is [ErrOrder], and
// [Architecture.Layers] settles it.
//
// # Shared tensors
//
// safetensors.torch.save_model stores a shared tensor once, and lists its other
// names in the metadata. Each name counts, so a layer that is used twice runs
// twice, and the network holds its weights once. If a model merely has two names
// for one layer, leave one out of [Architecture.Layers]. The file does not record
// that a name is a transposed view of another: export such a model as ONNX.
//
// # Limits
//
// A file may have 2 GiB, its header 16 MiB, a tensor 2²⁷ elements and a name
// 1,024 bytes. Loading takes time and memory in proportion to the file.
package safetensors

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/internal/tensorfile"
)

const (
	maxFileSize = 2 << 30
	maxElements = 1 << 27
)

// Architecture is what a state dict leaves unsaid.
type Architecture struct {
	// Activations has one entry per layer, in the order they run. Use
	// forward.Identity for a layer without one.
	Activations []forward.Activation
	// Layers names every layer in the order they run, such as "fc1" for
	// "fc1.weight". Leave it empty to have the order inferred.
	Layers []string
}

// These errors are wrapped when the [Architecture] needs to change.
var (
	ErrActivations = errors.New("need one activation per layer")
	ErrOrder       = errors.New("cannot tell the order of the layers")
)

// Load reads the named file. Weights are converted to T, which is exact unless
// T is float32 and the file's precision is F64.
func Load[T dot.Float](path string, arch Architecture, opts ...forward.Option) (*forward.Network[T], error) {
	return withFile(modelfile.Host{}, path, loader[T](arch, opts))
}

// LoadFS is [Load] for a file in fsys, such as an embed.FS.
func LoadFS[T dot.Float](fsys fs.FS, name string, arch Architecture, opts ...forward.Option) (*forward.Network[T], error) {
	return withFile(fsys, name, loader[T](arch, opts))
}

// LoadBytes is [Load] for the contents of a file. The network does not keep data.
func LoadBytes[T dot.Float](data []byte, arch Architecture, opts ...forward.Option) (*forward.Network[T], error) {
	return loader[T](arch, opts)(bytes.NewReader(data), int64(len(data)))
}

// Info describes a file.
type Info struct {
	Precision Precision // the widest among the tensors
}

// Inspect reads and checks the header of the named file, but not its weights.
func Inspect(path string) (Info, error) {
	return withFile(modelfile.Host{}, path, func(r io.Reader, size int64) (Info, error) {
		_, layers, err := readLayout(bufio.NewReader(r), size)
		var info Info
		for _, l := range layers {
			info.Precision = max(info.Precision, l.weight.Precision())
			if l.bias != nil {
				info.Precision = max(info.Precision, l.bias.Precision())
			}
		}
		return info, err
	})
}

// withFile calls read on the named file, and puts the name in its error.
func withFile[R any](fsys fs.FS, name string, read func(r io.Reader, size int64) (R, error)) (result R, err error) {
	file, err := modelfile.Open(fsys, name)
	if err == nil {
		defer func() { _ = file.Close() }()
		result, err = read(file, file.Size)
	}
	return result, modelfile.Named(name, err)
}

func loader[T dot.Float](arch Architecture, opts []forward.Option) func(io.Reader, int64) (*forward.Network[T], error) {
	return func(r io.Reader, size int64) (*forward.Network[T], error) {
		g, out, err := readStack[T](bufio.NewReaderSize(r, 64<<10), size, arch)
		if err != nil {
			return nil, err
		}
		return (*forward.Graph[T])(g).Build(forward.Value(out), opts...)
	}
}

func readLayout(r *bufio.Reader, size int64) ([]*tensor, []layer, error) {
	if size > maxFileSize {
		return nil, nil, fmt.Errorf("the file has %d bytes, over the limit of %d GiB", size, maxFileSize>>30)
	}
	h, err := tensorfile.ReadHeader(r, size)
	if err != nil {
		return nil, nil, err
	}
	layers, err := pairTensors(h.ByName())
	return h.Tensors, layers, err
}

// readStack checks all it can before it allocates any weights, then decodes
// them straight from the stream, so that the file is never held in memory.
func readStack[T dot.Float](r *bufio.Reader, size int64, arch Architecture) (b *graph.Builder[T], out graph.Value, err error) {
	tensors, layers, err := readLayout(r, size)
	if err != nil {
		return nil, out, err
	}
	if layers, err = order(layers, arch.Layers); err != nil {
		return nil, out, err
	}
	if len(arch.Activations) != len(layers) {
		return nil, out, fmt.Errorf("%w: got %d for %s", ErrActivations, len(arch.Activations), list(layers))
	}
	values := make(map[*tensor][]T, len(tensors))
	for _, t := range tensors {
		if values[t], err = tensorfile.ReadValues[T](r, t); err != nil {
			return nil, out, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
	}
	b = graph.NewBuilder[T]()
	parameters := map[*tensor]int{nil: graph.None}
	out = b.Input("input", graph.Float, layers[0].in())
	for i, l := range layers {
		for _, t := range []*tensor{l.weight, l.bias} {
			if _, ok := parameters[t]; !ok {
				columns := t.Shape[len(t.Shape)-1]
				parameters[t] = b.Parameter(graph.Parameter[T]{Name: t.Name, Role: graph.Trained, Rows: len(values[t]) / columns, Columns: columns, Floats: values[t]})
			}
		}
		out = b.Dense(out, graph.Layer{Matrix: parameters[l.weight], Bias: parameters[l.bias]})
		if out = b.Apply(graph.Activation(arch.Activations[i]), out, l.out()); b.Err() != nil {
			return nil, out, fmt.Errorf("layer %d: %w", i, b.Err())
		}
	}
	return b, out, nil
}
