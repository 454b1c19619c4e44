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
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/mapped"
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
	return LoadFS[T](modelfile.Host{}, path, arch, opts...)
}

// LoadFS is [Load] for a file in fsys, such as an embed.FS.
func LoadFS[T dot.Float](fsys fs.FS, name string, arch Architecture, opts ...forward.Option) (*forward.Network[T], error) {
	return withFile(fsys, name, func(f *modelfile.File) (_ *forward.Network[T], err error) {
		header, layers, err := readLayers(f, f.Size)
		if err != nil {
			return nil, err
		}
		var files mapped.Files
		defer files.Close(&err)
		data, err := header.Data(&files, f)
		if err != nil {
			return nil, err
		}
		return build[T](layers, data, arch, opts)
	})
}

// LoadBytes is [Load] for the contents of a file. The network does not keep data.
func LoadBytes[T dot.Float](data []byte, arch Architecture, opts ...forward.Option) (*forward.Network[T], error) {
	header, layers, err := readLayers(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return build[T](layers, data[header.DataStart:], arch, opts)
}

// Info describes a file.
type Info struct {
	Precision Precision // the widest among the tensors
}

// Inspect reads and checks the header of the named file, but not its weights.
func Inspect(path string) (Info, error) {
	return withFile(modelfile.Host{}, path, func(f *modelfile.File) (Info, error) {
		_, layers, err := readLayers(f, f.Size)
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
func withFile[R any](fsys fs.FS, name string, read func(*modelfile.File) (R, error)) (result R, err error) {
	file, err := modelfile.Open(fsys, name)
	if err == nil {
		defer func() { _ = file.Close() }()
		result, err = read(file)
	}
	return result, modelfile.Named(name, err)
}

func readLayers(r io.Reader, size int64) (*tensorfile.Header, []layer, error) {
	if size > maxFileSize {
		return nil, nil, fmt.Errorf("the file has %d bytes, over the limit of %d GiB", size, maxFileSize>>30)
	}
	h, err := tensorfile.ReadHeader(r, size)
	if err != nil {
		return nil, nil, err
	}
	layers, err := pairTensors(h.Tensors)
	return h, layers, err
}

// build makes a network of the layers, whose tensors lie in data.
func build[T dot.Float](layers []layer, data []byte, arch Architecture, opts []forward.Option) (*forward.Network[T], error) {
	layers, err := order(layers, arch.Layers)
	if err != nil {
		return nil, err
	}
	if len(arch.Activations) != len(layers) {
		return nil, fmt.Errorf("%w: got %d for %s", ErrActivations, len(arch.Activations), list(layers))
	}
	b := graph.NewBuilder[T]()
	parameters := map[*tensor]int{nil: graph.None}
	x := b.Input("input", graph.Float, layers[0].in())
	for i, l := range layers {
		for _, t := range []*tensor{l.weight, l.bias} {
			if _, ok := parameters[t]; !ok {
				p, err := tensorfile.Parameter[T](t, data)
				if err != nil {
					return nil, err
				}
				parameters[t] = b.Parameter(p)
			}
		}
		b.NameNodes(l.name)
		x = b.Dense(x, graph.Layer{Matrix: parameters[l.weight], Bias: parameters[l.bias]})
		if x = b.Apply(graph.Activation(arch.Activations[i]), x, l.out()); b.Err() != nil {
			return nil, fmt.Errorf("layer %d: %w", i, b.Err())
		}
	}
	return (*forward.Graph[T])(b).Build(forward.Value(x), opts...)
}
