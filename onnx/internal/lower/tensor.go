package lower

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// ErrMixesRows is the one error after which wider rows are worth a try.
var ErrMixesRows = errors.New("it would mix rows, and each row must be computed from itself alone")

// A tensor is what a name in the ONNX graph stands for: a constant, or
// something computed from the input. Tensors are never modified.
//
// The elements of a computed tensor, in row-major order, are those of the first
// row of the batch, then those of the second, and so on. Its shape need not
// show where rows meet. So a Reshape changes nothing but the shape, and an
// operator keeps rows apart exactly when the axes it works on fit in a row.
type tensor struct {
	elem  ir.Type
	shape shape

	// transposed marks a matrix whose elements are still in the order of its
	// transpose. Only operators with takesTransposed see one.
	transposed bool

	// A computed tensor has width elements per row. The value may be narrower:
	// each of its elements then stands for a run of equal ones.
	width      int
	value      forward.Value
	prediction *prediction

	// A constant has its elements in one of data, ints and texts.
	name  string
	data  []byte // floating-point, as the file stores it
	ints  []integer
	texts []string
}

func (t *tensor) isConstant() bool { return t.width == 0 }

func (t *tensor) rank() int { return len(t.shape) }

func (t *tensor) reshaped(s shape) *tensor {
	u := *t
	u.shape = s
	return &u
}

// with returns a tensor laid out like t that has another value.
func (t *tensor) with(v forward.Value) *tensor {
	return &tensor{elem: t.elem, shape: t.shape, width: t.width, value: v}
}

func (t *tensor) typed(elem ir.Type) *tensor {
	u := *t
	u.elem = elem
	return &u
}

// block is the number of elements that the axes from first on span, which must lie within a row.
func (t *tensor) block(first int) (int, error) {
	size := t.shape[first:].size()
	if !t.isConstant() && (!size.isFixed() || t.width%int(size.n) != 0) {
		return 0, ErrMixesRows
	}
	return int(size.n), nil
}

func floatConstant(elem ir.Type, s shape, values ...float64) *tensor {
	data := make([]byte, 0, len(values)*elem.Size())
	for _, v := range values {
		data = elem.AppendFloat(data, v)
	}
	return &tensor{elem: elem, shape: s, data: data}
}

func intConstant(s shape, values ...integer) *tensor {
	return &tensor{elem: ir.Int64, shape: s, ints: values}
}

func (l *lowerer) storedConstant(t *ir.Tensor) (*tensor, error) {
	c := &tensor{name: t.Name, elem: t.Type, shape: fixedShape(t.Dims)}
	switch {
	case !t.Type.Known():
		return nil, fmt.Errorf("tensor %.80q has %v, which is not supported", t.Name, t.Type)
	case t.Type == ir.String:
		c.texts = t.Strings
	case t.Type.IsFloat():
		c.data = t.Data
	default:
		if err := l.budget.spend(c.shape.count(), integerBytes); err != nil {
			return nil, fmt.Errorf("tensor %.80q: %w", t.Name, err)
		}
		c.ints = make([]integer, c.shape.count())
		for i := range c.ints {
			c.ints[i].n = t.Type.Int(t.Data, i)
		}
	}
	return c, nil
}

// numbers returns the elements of a constant, none of which may be NaN.
func (l *lowerer) numbers(t *tensor) ([]float64, error) {
	switch {
	case !t.isConstant():
		return nil, errors.New("a parameter that must be constant depends on the input")
	case t.elem == ir.String:
		return nil, errors.New("strings are supported only as class labels")
	case t.dependsOnBatch():
		return nil, errUsesBatchSize
	}
	if err := l.budget.spend(t.shape.count(), numberBytes); err != nil {
		return nil, err
	}
	values := make([]float64, t.shape.count())
	for i := range values {
		if t.elem.IsFloat() {
			values[i] = t.elem.Float(t.data, i)
		} else {
			values[i] = float64(t.ints[i].n)
		}
	}
	if slices.ContainsFunc(values, math.IsNaN) {
		return nil, fmt.Errorf("%s holds NaN", t.describe())
	}
	return values, nil
}

// checkFinite keeps an infinite weight out of arithmetic. As a bound or a fill value, one is fine.
func (t *tensor) checkFinite() error {
	if !t.isConstant() || !t.elem.IsFloat() {
		return nil
	}
	for i := range t.shape.count() {
		if math.IsInf(t.elem.Float(t.data, i), 0) {
			return fmt.Errorf("%s holds an infinity", t.describe())
		}
	}
	return nil
}

func (t *tensor) describe() string {
	if t.name == "" {
		return "a constant"
	}
	return fmt.Sprintf("tensor %.80q", t.name)
}

func (t *tensor) dependsOnBatch() bool {
	return slices.ContainsFunc(t.ints, func(v integer) bool { return !v.isFixed() })
}

// integers returns the elements of an integer constant.
func (t *tensor) integers() ([]integer, error) {
	switch {
	case !t.isConstant():
		return nil, errors.New("indices or sizes that depend on the input, as in an embedding table, are not supported")
	case !t.elem.IsInteger():
		return nil, fmt.Errorf("indices or sizes are %v, not integers", t.elem)
	}
	return t.ints, nil
}

// fixedIntegers is integers for a list that cannot depend on the batch size.
func (t *tensor) fixedIntegers() ([]int64, error) {
	values, err := t.integers()
	if err != nil {
		return nil, err
	}
	if t.dependsOnBatch() {
		return nil, errUsesBatchSize
	}
	list := make([]int64, len(values))
	for i, v := range values {
		list[i] = v.n
	}
	return list, nil
}

func checkFloats(tensors ...*tensor) error {
	for _, t := range tensors {
		if !t.elem.IsFloat() {
			return fmt.Errorf("it is supported on floating-point numbers, not on %v", t.elem)
		}
	}
	return nil
}
