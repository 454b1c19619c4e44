package lower

import (
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A constant holds elements that are known at load. Tensors that share one
// share a parameter of the graph.
type constant struct {
	name   string
	origin origin

	// The elements are in one of data, dequantize, ints and texts.
	format ir.Type // how they are stored; a widening Cast changes only the tensor's type
	data   []byte
	ints   []sym.Int
	texts  []string
	// dequantize makes the data of a quantised matrix, which is all finite. Lookups and integer layers do without it.
	dequantize func() []byte
	table      *kernel.Table // the same floats, if a lookup can read them from their integers

	summary *summary
}

// sharedConstants gives all the readers of a constant the same one, so that tied weights stay one parameter.
type sharedConstants struct {
	constants  memo[*ir.Tensor, *constant]
	matrices   memo[stackedMatrix, *constant]
	parameters memo[parameterKey, int]
}

// An origin says where the numbers of a constant come from, and so whether they can have
// been learned. A constant that is derived from several has the last of their origins.
type origin uint8

const (
	generated    origin = iota // by an operator such as Range, or by the lowering
	constantNode               // as the older PyTorch exporter stores a tensor that is neither a parameter nor a buffer
	initializer
)

func (c *constant) floatData() []byte {
	if c.data == nil && c.dequantize != nil {
		c.data = c.dequantize()
	}
	return c.data
}

func (c *constant) integer(i int) sym.Int {
	if c.data != nil {
		return sym.Int{N: c.format.Int(c.data, i)}
	}
	return c.ints[i]
}

// pick returns the elements at the given positions.
func (c *constant) pick(positions []int) *constant {
	picked := &constant{name: c.name, origin: c.origin, format: c.format}
	switch {
	case c.format.IsFloat():
		size := c.format.Size()
		picked.data = make([]byte, 0, len(positions)*size)
		for _, p := range positions {
			picked.data = append(picked.data, c.floatData()[p*size:][:size]...)
		}
	case c.format == ir.String:
		picked.texts = elementsAt(c.texts, positions)
	default:
		picked.ints = make([]sym.Int, len(positions))
		for i, p := range positions {
			picked.ints[i] = c.integer(p)
		}
	}
	return picked
}

// elementBytes is the cost of a picked element.
func (c *constant) elementBytes() int {
	if c.format.IsFloat() {
		return c.format.Size()
	}
	return integerBytes
}

func elementsAt[E any](elements []E, positions []int) []E {
	picked := make([]E, len(positions))
	for i, p := range positions {
		picked[i] = elements[p]
	}
	return picked
}

func floatConstant(elem ir.Type, s sym.Shape, values ...float64) *tensor {
	data := make([]byte, 0, len(values)*elem.Size())
	for _, v := range values {
		data = elem.AppendFloat(data, v)
	}
	return &tensor{elem: elem, Placement: sym.Whole(s), stored: &constant{format: elem, data: data}}
}

func intConstant(s sym.Shape, values ...sym.Int) *tensor {
	return &tensor{elem: ir.Int64, Placement: sym.Whole(s), stored: &constant{format: ir.Int64, ints: values}}
}

func intVector(values ...sym.Int) *tensor {
	return intConstant(sym.Shape{sym.Fixed(len(values))}, values...)
}

func textVector(values ...string) *tensor {
	return &tensor{elem: ir.String, Placement: sym.Whole(sym.Shape{sym.Fixed(len(values))}), stored: &constant{format: ir.String, texts: values}}
}

func empty(elem ir.Type, s sym.Shape) *tensor {
	return &tensor{elem: elem, Placement: sym.Whole(s), stored: &constant{format: elem}}
}

// scalarLike returns v as a constant that can be combined with t.
func scalarLike(t *tensor, v float64) *tensor {
	if t.isWhole() {
		return intConstant(nil, sym.Int{N: int64(v)}).typed(t.elem)
	}
	return floatConstant(ir.Float64, nil, v).typed(t.elem)
}

// counting returns the vector of count integers from first on.
func (l *lowerer) counting(count int, first, step int64) *tensor {
	l.budget.spend(count, integerBytes)
	values := make([]sym.Int, count)
	for i := range values {
		values[i].N = first + int64(i)*step
	}
	return intVector(values...)
}

// storedConstant copies no elements, and gives a loop the same constant each time round.
func (l *lowerer) storedConstant(t *ir.Tensor, from origin) *tensor {
	if !t.Type.Known() {
		panic(fail.Unsupported("tensor %.80q has %v, which is not supported", t.Name, t.Type))
	}
	stored := l.shared.constants.get(t, func() *constant {
		return &constant{name: t.Name, origin: from, format: t.Type, data: t.Data, texts: t.Strings}
	})
	return &tensor{elem: t.Type, Placement: sym.Whole(sym.FixedShape(t.Dims)), stored: stored}
}

// number returns element i of a constant of numbers.
func (t *tensor) number(i int) float64 {
	switch {
	case t.stored.format.IsFloat():
		return t.stored.format.Float(t.stored.floatData(), i)
	case t.elem == ir.String:
		panic(fail.Unsupported("text cannot be used as a number"))
	case t.elem == ir.Uint64:
		return float64(uint64(t.fixedInteger(i)))
	}
	return float64(t.fixedInteger(i))
}

func (t *tensor) fixedInteger(i int) int64 {
	v := t.stored.integer(i)
	if !v.IsFixed() {
		panic(sym.UsesBatchSize)
	}
	return v.N
}

// numbers returns the elements of a constant.
func (l *lowerer) numbers(t *tensor) []float64 {
	if !t.isConstant() {
		panic(fail.Unsupported("a parameter that must be constant depends on the input"))
	}
	l.budget.spend(t.Width, numberBytes)
	values := make([]float64, t.Width)
	for i := range values {
		values[i] = t.number(i)
	}
	return values
}

// scalar returns the value of a constant that has one element.
func (l *lowerer) scalar(t *tensor) float64 {
	if t.Shape.Size() != sym.One {
		panic(fail.Invalid("a parameter that must be one number has shape %v", t.Shape))
	}
	return l.numbers(t)[0]
}

// integers returns the elements of a constant list of sizes, axes or indices.
func (l *lowerer) integers(t *tensor) []sym.Int {
	checkIntegers(t)
	switch {
	case !t.isConstant():
		panic(fail.Unsupported("a size, an axis or the bounds of a slice depend on the input's values"))
	case t.HasRows():
		panic(sym.MixesRows)
	}
	l.budget.spend(t.Width, integerBytes)
	values := make([]sym.Int, t.Width)
	for i := range values {
		values[i] = t.stored.integer(i)
	}
	return values
}

// fixedIntegers is integers for a list that cannot depend on the batch size. An absent list is empty.
func (l *lowerer) fixedIntegers(t *tensor) []int64 {
	if t == nil {
		return nil
	}
	list := make([]int64, len(l.integers(t)))
	for i := range list {
		list[i] = t.fixedInteger(i)
	}
	return list
}

// integer returns the one element of an integer constant.
func (l *lowerer) integer(t *tensor) sym.Int {
	if t.Shape.Size() != sym.One {
		panic(fail.Invalid("a parameter that must be one integer has shape %v", t.Shape))
	}
	return l.integers(t)[0]
}

// fixedInteger is integer for one that cannot depend on the batch size.
func (l *lowerer) fixedInteger(t *tensor) int64 {
	l.integer(t)
	return t.fixedInteger(0)
}

// originOfFloats returns the origin of what is computed from constants. Integers are never learned.
func originOfFloats(constants ...*tensor) (from origin) {
	for _, t := range constants {
		if t != nil && t.elem.IsFloat() {
			from = max(from, t.stored.origin)
		}
	}
	return from
}

// withNumbers returns a constant that stands in for t, unrounded.
func (t *tensor) withNumbers(values []float64) *tensor {
	u := floatConstant(ir.Float64, nil, values...).typed(t.elem).placed(t.Placement)
	u.stored.name, u.stored.origin = t.stored.name, t.stored.origin
	return u
}

func (l *lowerer) asShape(t *tensor) sym.Shape { return l.lengths.AsSizes(l.integers(t)).Checked() }

// constantOf rounds values to a floating-point type, or truncates them to an integer one.
func constantOf(elem ir.Type, p sym.Placement, values []float64) *tensor {
	if elem.IsFloat() {
		return floatConstant(elem, nil, values...).placed(p)
	}
	ints := make([]sym.Int, len(values))
	for i, v := range values {
		switch {
		case elem == ir.Bool && v != 0:
			ints[i] = sym.One
		case v >= -1<<63 && v < 1<<63:
			ints[i].N = elem.Wrap(int64(v))
		case elem == ir.Uint64 && v > 0 && v < 1<<64:
			ints[i].N = int64(uint64(v))
		default:
			panic(faultOf("%g does not fit in %v", v, elem))
		}
	}
	return intConstant(nil, ints...).typed(elem).placed(p)
}
