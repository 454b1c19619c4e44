package lower

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A tensor is what a name in the ONNX graph stands for: a constant, or
// something computed from the input. Tensors are never modified.
type tensor struct {
	elem ir.Type
	sym.Placement

	// A computed tensor has a value, which may be narrower than the tensor: each
	// of its elements then stands for a run of equal ones, as a b for a a b b.
	// See [lowerer.materialize] for its type.
	value      graph.Value
	bounds     interval // of computed integers
	prediction *prediction

	// A constant has one row's elements in stored. Every empty tensor is one.
	stored *constant
	role   graph.Role // if it is known to be a weight

	// These are the special forms, which only operators with a trait for them see.
	transposed bool       // a constant matrix whose elements are still in the order of its transpose
	arange     *arange    // 0, 1, … N-1 and the like, whose length depends on the batch
	numbering  *numbering // indices that include their row's number
	sequence   *sequence  // a list of tensors
	present    *tensor    // for each position of the first axis, whether it exists; see form_padded.go
}

func (t *tensor) isConstant() bool { return t.stored != nil }

// isWhole reports whether t holds integers or booleans.
func (t *tensor) isWhole() bool { return t.elem.IsInteger() || t.elem == ir.Bool }

func (t *tensor) reshaped(s sym.Shape) *tensor {
	u := *t
	u.Shape = s
	return &u
}

func (t *tensor) placed(p sym.Placement) *tensor {
	u := *t
	u.Placement = p
	return &u
}

func (t *tensor) typed(elem ir.Type) *tensor {
	u := *t
	u.elem = elem
	return &u
}

// as says that t, if it is there and constant, is a weight with the given role.
func (t *tensor) as(role graph.Role) *tensor {
	if t == nil {
		return nil
	}
	u := *t
	u.role = role
	return &u
}

// computed returns a tensor with a new value.
func (l *lowerer) computed(elem ir.Type, p sym.Placement, v graph.Value) *tensor {
	l.checkBuilder()
	l.budget.spend(p.Width, numberBytes)
	l.chargeNodes(v)
	return &tensor{elem: elem, Placement: p, value: v, bounds: rangeOf(elem)}
}

// with returns a tensor like t that has another value.
func (l *lowerer) with(t *tensor, v graph.Value) *tensor { return l.computed(t.elem, t.Placement, v) }

// moved returns a tensor whose value v holds elements of t, and so has its type and its bounds.
func (l *lowerer) moved(t *tensor, p sym.Placement, v graph.Value) *tensor {
	return l.computed(t.elem, p, v).bounded(t.span())
}

func (t *tensor) describe() string {
	if !t.isConstant() || t.stored.name == "" {
		return "a constant"
	}
	return fmt.Sprintf("tensor %.80q", t.stored.name)
}

func checkFloats(tensors ...*tensor) {
	for _, t := range tensors {
		if !t.elem.IsFloat() {
			panic(fail.Unsupported("it is supported on floating-point numbers, not on %v", t.elem))
		}
	}
}

// checkAlike demands that tensors are all floats, all integers or all text.
func checkAlike(tensors ...*tensor) {
	for _, t := range tensors {
		if first := tensors[0]; t.elem.IsFloat() != first.elem.IsFloat() || t.isWhole() != first.isWhole() {
			panic(fail.Invalid("it takes both %v and %v", first.elem, t.elem))
		}
	}
}

func checkNotEmpty(t *tensor) {
	if t.IsEmpty() {
		panic(fail.Unsupported("it is not supported on an empty tensor"))
	}
}

func checkRank(t *tensor, rank int, what string) {
	if t.Rank() != rank {
		panic(fail.Invalid("%s of shape %v must have %d axes", what, t.Shape, rank))
	}
}

func checkBooleans(tensors ...*tensor) {
	for _, t := range tensors {
		if t.elem != ir.Bool {
			panic(fail.Invalid("its condition is not boolean"))
		}
	}
}

func checkIntegers(t *tensor) {
	if !t.elem.IsInteger() {
		panic(fail.Invalid("indices or sizes are %v, not integers", t.elem))
	}
}

func allConstant(tensors ...*tensor) bool {
	return !slices.ContainsFunc(tensors, func(t *tensor) bool { return t != nil && !t.isConstant() })
}

// column returns a vector as [n,1,…,1] of some rank, to be broadcast along the axes after its own.
func (t *tensor) column(rank int) *tensor {
	return t.reshaped(append(sym.Shape{t.Shape.Size()}, sym.Ones(rank-1)...))
}

func (t *tensor) unsqueezed(axis int) *tensor {
	return t.reshaped(slices.Insert(slices.Clone(t.Shape), axis, sym.One))
}
