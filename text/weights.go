package text

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/internal/tensorfile"
)

// A builder describes a network from the tensors of safetensors files, under their names in PyTorch.
// As in its graph, the first mistake sticks.
type builder struct {
	*forward.Graph[float32]
	file *tensorfile.File
	err  error
}

// with lets describe read the tensors of a file.
func (b *builder) with(fsys fs.FS, name string, describe func()) {
	if b.err != nil {
		return
	}
	if b.file, b.err = tensorfile.Open(fsys, name); b.err == nil {
		describe()
		b.err = cmp.Or(b.err, b.Err(), b.file.Close())
	}
	b.err = modelfile.Named(name, b.err)
}

func (b *builder) build(name string, out forward.Value, opts []forward.Option) (*forward.Network[float32], error) {
	if b.err != nil {
		return nil, b.err
	}
	return b.BuildOutputs([]forward.Output{{Name: name, Value: out}}, opts...)
}

func (b *builder) has(tensor string) bool { return b.file.Tensors[tensor] != nil }

func (b *builder) floats(tensor string, shape ...int) (values []float32) {
	if b.err == nil && b.Err() == nil {
		values, b.err = b.file.Floats(tensor, shape...)
	}
	return values
}

func (b *builder) lookup(ids forward.Value, name string, rows, width int) forward.Value {
	return b.Lookup(ids, b.floats(name+".weight", rows, width), width)
}

func (b *builder) linear(x forward.Value, name string, out int, f forward.Activation) forward.Value {
	in := x.Width()
	return b.Dense(x, forward.Layer[float32]{
		In: in, Out: out, Weights: b.floats(name+".weight", out, in), Bias: b.floats(name+".bias", out), Activation: f,
	})
}

func (b *builder) layerNorm(x forward.Value, name string, epsilon float32) forward.Value {
	scale, shift := name+".weight", name+".bias"
	if strings.HasSuffix(name, "LayerNorm") && b.has(name+".gamma") { // as in the first BERTs
		scale, shift = name+".gamma", name+".beta"
	}
	width := x.Width()
	x = b.Combine(forward.Mul, b.Standardize(x, width, epsilon), b.Parameter(b.floats(scale, width)...))
	return b.Combine(forward.Add, x, b.Parameter(b.floats(shift, width)...))
}
