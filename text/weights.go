package text

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/mapped"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/internal/tensorfile"
)

// A builder describes a network from the tensors of safetensors files, under their names in PyTorch.
// Like its graph, it keeps the first error and ignores what follows.
type builder struct {
	*forward.Graph[float32]
	files mapped.Files // the graph refers to them until it is built
	err   error

	// Of the file that is being read:
	tensors map[string]*tensorfile.Tensor
	data    []byte
}

// withFile lets describe read the tensors of a file.
func (b *builder) withFile(fsys fs.FS, name string, describe func()) {
	if b.err != nil {
		return
	}
	if b.err = b.open(fsys, name); b.err == nil {
		describe()
		b.err = cmp.Or(b.err, b.Err())
	}
	b.err = modelfile.Named(name, b.err)
}

func (b *builder) open(fsys fs.FS, name string) error {
	f, err := modelfile.Open(fsys, name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	header, err := tensorfile.ReadHeader(f, f.Size)
	if err != nil {
		return err
	}
	b.tensors = header.Tensors
	b.data, err = header.Data(&b.files, f)
	return err
}

// build makes a network of the output that describe returns.
func (b *builder) build(describe func() forward.Output, opts []forward.Option) (_ *forward.Network[float32], err error) {
	defer b.files.Close(&err)
	out := describe()
	if b.err != nil {
		return nil, b.err
	}
	return b.BuildOutputs([]forward.Output{out}, opts...)
}

// inner takes what the public graph cannot: tensors in 16 bits, and names.
func (b *builder) inner() *graph.Builder[float32] { return (*graph.Builder[float32])(b.Graph) }

func (b *builder) has(tensor string) bool { return b.tensors[tensor] != nil }

// parameter adds a tensor, which must have this shape, to the graph. It returns its index.
func (b *builder) parameter(tensor string, shape ...int) int {
	var p graph.Parameter[float32]
	if b.err == nil && b.Err() == nil {
		p, b.err = b.read(tensor, shape)
	}
	return b.inner().Parameter(p)
}

func (b *builder) read(name string, shape []int) (p graph.Parameter[float32], err error) {
	t := b.tensors[name]
	if t == nil {
		return p, fmt.Errorf("there is no tensor %q", name)
	}
	if !slices.Equal(t.Shape, shape) {
		return p, fmt.Errorf("tensor %q has the shape %v, but the configuration implies %v", name, t.Shape, shape)
	}
	if err := t.Check(math.MaxInt32 / 8); err != nil { // so that its bytes fit in an int on any system
		return p, err
	}
	return tensorfile.Parameter[float32](t, b.data)
}

func (b *builder) vector(tensor string, width int) forward.Value {
	return forward.Value(b.inner().Constant(b.parameter(tensor, width)))
}

func (b *builder) lookup(ids forward.Value, name string, rows, width int) forward.Value {
	defer b.inner().NameNodes(name)()
	return forward.Value(b.inner().Lookup(b.parameter(name+".weight", rows, width), graph.Value(ids)))
}

func (b *builder) linear(x forward.Value, name string, out int, f forward.Activation) forward.Value {
	return b.layer(x, name, x.Width(), out, true, f)
}

func (b *builder) layer(x forward.Value, name string, in, out int, hasBias bool, f forward.Activation) forward.Value {
	defer b.inner().NameNodes(name)()
	l := graph.Layer{Matrix: b.parameter(name+".weight", out, in), Bias: graph.None}
	if hasBias {
		l.Bias = b.parameter(name+".bias", out)
	}
	if b.err == nil && in != x.Width() {
		b.err = fmt.Errorf("layer %q takes %d inputs, but follows %d values", name, in, x.Width())
	}
	return b.Apply(f, forward.Value(b.inner().Dense(graph.Value(x), l)))
}

func (b *builder) layerNorm(x forward.Value, name string, epsilon float32) forward.Value {
	defer b.inner().NameNodes(name)()
	scale, shift := name+".weight", name+".bias"
	if strings.HasSuffix(name, "LayerNorm") && b.has(name+".gamma") { // as in the first BERTs
		scale, shift = name+".gamma", name+".beta"
	}
	width := x.Width()
	x = b.Combine(forward.Mul, b.Standardize(x, width, epsilon), b.vector(scale, width))
	return b.Combine(forward.Add, x, b.vector(shift, width))
}
