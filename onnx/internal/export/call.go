package export

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A call is a node of the file that is being read. Each method that returns an
// operand requires it to be as its name says, and every operand must be asked for.
type call[T dot.Float] struct {
	*reader[T]
	node     *ir.Node
	operands int // how many have been asked for
	results  int // how many the node has; only the last can be read
}

// operand returns operand i, which must be at one of the stages.
func (c *call[T]) operand(i int, stages ...stage) tensor {
	require(i < len(c.node.Inputs))
	c.operands = max(c.operands, i+1)
	t := c.lookUp(c.node.Inputs[i])
	require(slices.Contains(stages, t.stage))
	return t
}

// ofOwnType is operand for a tensor that has the type of its value. One that was cast for a field or for indices has another.
func (c *call[T]) ofOwnType(i int, stages ...stage) tensor {
	t := c.operand(i, stages...)
	require(t.elem == elementTypes(c.float)[t.value.Type()])
	return t
}

// in returns a computed operand with at least one axis after its frame.
func (c *call[T]) in(i int) tensor {
	t := c.ofOwnType(i, computed)
	require(len(t.dims) > 0)
	return t
}

// shaped returns a computed operand with so many axes after its frame.
func (c *call[T]) shaped(i, axes int) tensor {
	t := c.in(i)
	require(len(t.dims) == axes)
	return t
}

// whole is shaped for a tensor that has all the axes of its value's domain, as work along an axis needs.
func (c *call[T]) whole(i, axes int) tensor {
	t := c.shaped(i, axes)
	require(t.isWhole())
	return t
}

// constant returns an initializer, with the type and the number of axes that it must have.
func (c *call[T]) constant(i int, elem ir.Type, axes int) *ir.Tensor {
	t := c.operand(i, stored)
	require(t.values.Type == elem && t.elem == elem && len(t.dims) == axes && len(t.values.Dims) == axes)
	return t.values
}

// list returns integers that are small enough to add and to compare on any platform.
func (c *call[T]) list(i int) []int {
	t := c.constant(i, ir.Int64, 1)
	c.spend(t.Elements())
	require(!slices.ContainsFunc(integers[int64](t), func(n int64) bool { return n > graph.MaxWidth || n < -graph.MaxWidth }))
	return integers[int](t)
}

// integer returns a list of one.
func (c *call[T]) integer(i int) int {
	list := c.list(i)
	require(len(list) == 1)
	return list[0]
}

func (c *call[T]) number(i int) float64 { return floats[float64](c.constant(i, c.float, 0))[0] }

func (c *call[T]) attribute(name string, kind ir.Kind) *ir.Attribute {
	i := slices.IndexFunc(c.node.Attributes, func(a ir.Attribute) bool { return a.Name == name })
	require(i >= 0 && c.node.Attributes[i].Kind == kind && c.node.Attributes[i].Reference == "")
	return &c.node.Attributes[i]
}

// hasList requires the value of an attribute.
func (c *call[T]) hasList(name string, want ...int64) {
	require(slices.Equal(c.attribute(name, ir.KindInts).Ints, want))
}

// result returns the tensor of a value that has just been built, in a frame.
func (r *reader[T]) result(f frame, v graph.Value, dims ...int) tensor {
	require(hasProduct(dims, r.accepted(v).Width()))
	return tensor{frame: f, dims: dims, elem: elementTypes(r.float)[v.Type()], value: v}
}

// wholeResult is result in the frame of the value's own domain.
func (r *reader[T]) wholeResult(v graph.Value, dims ...int) tensor {
	return r.result(frameOf(v.Domain()), v, dims...)
}
