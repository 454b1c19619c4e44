package graph

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/internal/kernel"
)

// Parameter stores p and returns its index, for any number of nodes to share.
// Its elements are not copied until a network is made, which also checks that
// the matrices, biases and tables among the weights are finite.
func (b *Builder[T]) Parameter(p Parameter[T]) int {
	have := int64(len(p.Floats) + len(p.Ints))
	if p.Integer != nil {
		have = int64(p.Integer.In) * int64(p.Integer.Out)
	}
	if p.Narrow != nil {
		have = int64(p.Narrow.Len())
	}
	if min(p.Rows, p.Columns) < 1 || have != int64(p.Rows)*int64(p.Columns) {
		b.Fail(fmt.Errorf("%d elements do not make %d rows of %d", have, p.Rows, p.Columns))
	}
	b.graph.Parameters = append(b.graph.Parameters, p)
	return len(b.graph.Parameters) - 1
}

// Floats stores one row of floats.
func (b *Builder[T]) Floats(role Role, row ...T) int {
	return b.Parameter(Parameter[T]{Role: role, Rows: 1, Columns: len(row), Floats: row})
}

// Ints stores integers in rows of the given number of columns.
func (b *Builder[T]) Ints(columns int, values ...int64) int {
	return b.Parameter(Parameter[T]{Type: Int, Rows: len(values) / max(columns, 1), Columns: columns, Ints: values})
}

// Texts stores text in rows of the given number of columns.
func (b *Builder[T]) Texts(columns int, values ...string) int {
	indices := make([]int64, len(values))
	for i := range indices {
		indices[i] = int64(len(b.graph.Texts) + i)
	}
	b.graph.Texts = append(b.graph.Texts, values...)
	return b.Parameter(Parameter[T]{Type: Text, Rows: len(values) / max(columns, 1), Columns: columns, Ints: indices})
}

// Constant returns all the elements of a parameter as a row. They may be NaN or infinite.
func (b *Builder[T]) Constant(parameter int) Value {
	p := &b.graph.Parameters[parameter]
	p.Widen()
	return b.add(Node{Kind: Constant, Type: p.Type, Width: p.Size(), Parameter: parameter})
}

// Literal returns a constant that is part of a formula, not a weight.
func (b *Builder[T]) Literal(row ...T) Value { return b.Constant(b.Floats(Literal, row...)) }

// A Layer is the parameters of a dense layer.
type Layer struct {
	Matrix     int  // Out×In
	Transposed bool // Matrix is In×Out
	Bias       int  // Out elements, or None

	// A layer on integers has one of these two. With Quantization, a matrix of
	// floats is quantised when the network is made. With Scaling it must be
	// Integer. Either way the network must be float32.
	Quantization Quantization
	Scaling      *kernel.FileScaling
}

// Dense multiplies each run of In elements of x by a matrix, and adds the bias.
func (b *Builder[T]) Dense(x Value, l Layer) Value {
	if !b.acceptsAs(x, Float) {
		return Value{}
	}
	n := Node{Kind: Dense, Parameter: l.Matrix, Bias: l.Bias, Transposed: l.Transposed, Quantization: l.Quantization, Scaling: l.Scaling}
	in, out := b.graph.LayerShape(&n)
	switch matrix := &b.graph.Parameters[l.Matrix]; {
	case !b.acceptsGroups(x, in):
	case matrix.Type != Float || matrix.Integer != nil && (l.Transposed || !n.IsInteger()) || l.Scaling != nil && matrix.Integer == nil:
		b.Fail(errors.New("a layer's matrix does not suit its arithmetic"))
	case l.Bias != None && len(b.graph.Parameters[l.Bias].Floats) != out:
		b.Fail(fmt.Errorf("a layer has %d biases for %d outputs", b.graph.Parameters[l.Bias].Size(), out))
	}
	b.layers++
	n.Width = times(x.width/in, out)
	return b.add(n, x)
}

// Layers returns the number of calls of Dense so far.
func (b *Builder[T]) Layers() int { return b.layers }

// Lookup returns a row of the table for each element of ids. A negative id
// counts from the end, and one outside the table fails the call. The ids may be
// floats that hold whole numbers; NaN then gives a row of NaN, or fails the call
// if the table is not of floats.
func (b *Builder[T]) Lookup(table int, ids Value) Value {
	b.acceptsAs(ids, Int, Float)
	p := &b.graph.Parameters[table]
	return b.add(Node{Kind: Lookup, Type: p.Type, Width: times(ids.width, p.Columns), Parameter: table}, ids)
}

// Encode returns, as a float, the position of each element of x among the
// categories, which have the type of x and are Literal. The first of equal
// categories counts, and NaN matches NaN. An element that is not among them
// gives -1 or, if strict, fails the call.
func (b *Builder[T]) Encode(categories int, x Value, strict bool) Value {
	p := &b.graph.Parameters[categories]
	if b.acceptsAs(x, p.Type) && (p.Role != Literal || !holdsIndices[T](p.Size())) {
		b.Fail(fmt.Errorf("%d categories are too many, or are weights", p.Size()))
	}
	return b.add(Node{Kind: Encode, Width: x.width, Parameter: categories, Strict: strict}, x)
}
