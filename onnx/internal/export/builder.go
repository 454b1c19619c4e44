package export

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A builder is what the readers of all formats share: it turns tensors into parameters, within an allowance.
type builder[T dot.Float] struct {
	*graph.Builder[T]
	float     ir.Type // of the file
	allowance int64
	fields    []graph.Type // of the inputs
}

// spend takes memory for some elements from the allowance. It bounds the work that is done before [expansion] can measure the whole graph.
func (b *builder[T]) spend(elements int64) {
	b.allowance -= elements * elementBytes
	require(b.allowance >= 0)
}

// accepted requires that the graph has accepted all that was added.
func (b *builder[T]) accepted(v graph.Value) graph.Value {
	require(b.Err() == nil)
	return v
}

// castsIntegers refuses a float64 file for a float32 network. The lowering knows which integers float32 can stand in for.
func (b *builder[T]) castsIntegers() {
	require(b.float == ir.Float32 || ir.FloatType[T]() == ir.Float64)
}

func (b *builder[T]) fieldType(elem ir.Type) graph.Type {
	t := slices.Index(elementTypes(b.float), elem)
	require(t >= 0)
	return graph.Type(t)
}

// input adds an input of the type that the file declares.
func (b *builder[T]) input(declared ir.ValueInfo, note fieldNote, width int) graph.Value {
	t := b.fieldType(declared.Type)
	b.fields = append(b.fields, t)
	if note.AsFloat {
		require(t == graph.Int)
		b.castsIntegers()
		t = graph.Float
	}
	return b.accepted(b.InputSteps(fieldName(declared.Name, note.Name), t, width, note.Axis, max(note.Runs, 1)))
}

func (b *builder[T]) finish(outputs []graph.Output, c graph.Classifier) *graph.Graph[T] {
	g, err := b.Finish(outputs, c)
	require(err == nil)
	for i, t := range b.fields {
		g.Inputs[i].Type = t // It may have been built as a float.
	}
	return g
}

// emptyParameter returns a parameter that lacks only the elements of t.
func emptyParameter[T dot.Float](t *ir.Tensor, note parameterNote) graph.Parameter[T] {
	count := int(t.Elements())
	require(note.Rows > 0 && count > 0 && count%note.Rows == 0)
	return graph.Parameter[T]{Name: string(note.Name), Role: graph.Role(indexOf(roleNames, note.Role)), Rows: note.Rows, Columns: count / note.Rows}
}

// parameter adds a tensor of floats, int64s or strings.
func (b *builder[T]) parameter(t *ir.Tensor, note parameterNote) int {
	p := emptyParameter[T](t, note)
	switch {
	case t.Type == ir.String:
		return b.Texts(p.Columns, t.Strings...)
	case t.Type == ir.Int64:
		p.Type, p.Ints = graph.Int, integers[int64](t)
		return b.Parameter(p)
	case p.Role != graph.Literal: // A network copies its weights, but may keep categories as they are.
		p.Floats = ir.View[T](t.Type, t.Data)
	}
	require(t.Type == b.float)
	if p.Floats == nil {
		p.Floats = floats[T](t)
	}
	return b.Parameter(p)
}

// initializers are the tensors that hold one parameter. All but values are only for integers that stand for floats.
type initializers struct{ values, scales, zeroPoints, inputScales *ir.Tensor }

// integerWeights reads a matrix of so many outputs. The caller must check it for its layer.
func (l initializers) integerWeights(out int) *kernel.IntegerWeights {
	require(l.scales.Type == ir.Float32 && l.values.Elements()%int64(out) == 0)
	w := &kernel.IntegerWeights{In: int(l.values.Elements()) / out, Out: out, Scales: floats[float32](l.scales)}
	if l.values.Type != ir.Int16 {
		w.ReadInt8 = signedBytes(l.values)
	} else if w.Int16 = modelfile.View[int16](l.values.Data); w.Int16 == nil {
		w.Int16 = integers[int16](l.values)
	}
	require(l.zeroPoints != nil || l.values.Type != ir.Uint8)
	if l.zeroPoints != nil {
		require(l.zeroPoints.Type == l.values.Type && l.zeroPoints.Elements() == int64(out))
		zeros := make([]int8, out)
		if signedBytes(l.zeroPoints)(zeros); slices.ContainsFunc(zeros, func(zero int8) bool { return zero != 0 }) {
			w.ZeroPoints = zeros
		}
	}
	if l.inputScales != nil {
		require(l.inputScales.Type == ir.Float32)
		w.InputScales = floats[float32](l.inputScales)
	}
	return w
}

// signedBytes returns a function that copies a tensor of bytes, less 128 if they are unsigned.
func signedBytes(t *ir.Tensor) func(dst []int8) {
	require(t.Type == ir.Int8 || t.Type == ir.Uint8)
	var offset byte
	if t.Type == ir.Uint8 {
		offset = 128
	}
	return func(dst []int8) {
		for i, b := range t.Data {
			dst[i] = int8(b - offset)
		}
	}
}

// layer adds a dense layer, once its arithmetic is known to suit its matrix and the network.
func (b *builder[T]) layer(x graph.Value, l graph.Layer) graph.Value {
	if p := &b.Parameters()[l.Matrix]; l.Quantization != 0 || l.Scaling != nil {
		b.spend(int64(p.Size()))
		require(b.float == ir.Float32 && ir.FloatType[T]() == ir.Float32)
		require(p.Integer == nil || p.Integer.Check(l.Quantization, l.Scaling) == nil)
	}
	return b.Dense(x, l)
}

// roundedCopy returns the integers that a layer makes of floats which other nodes share.
func roundedCopy[T dot.Float](p *graph.Parameter[T], q graph.Quantization, transposed bool) *kernel.IntegerWeights {
	in, out := p.Columns, p.Rows
	if transposed {
		in, out = out, in
	}
	weights := make([]float32, p.Size())
	for i, v := range p.Numbers() {
		weights[i] = float32(v)
	}
	return kernel.Quantize(q, weights, in, out, transposed)
}

func integers[I int | int8 | int16 | int64](t *ir.Tensor) []I {
	values := make([]I, t.Elements())
	for i := range values {
		values[i] = I(t.Type.Int(t.Data, i))
	}
	return values
}

// floats fails if a number is too large for F.
func floats[F dot.Float](t *ir.Tensor) []F {
	require(t.Type.IsFloat())
	values := make([]F, t.Elements())
	for i := range values {
		v := t.Type.Float(t.Data, i)
		values[i] = F(v)
		require(graph.IsFinite(v) == graph.IsFinite(values[i]))
	}
	return values
}
