package upgrade

import (
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An edit is one node being rewritten. The nodes that it adds come before it.
type edit struct {
	*rewriter
	ir.Node
}

// upgrade adds n, in the newest form of its operator.
func (r *rewriter) upgrade(n ir.Node, opsets map[string]int64) {
	e := &edit{r, n}
	if len(n.Inputs) > 0 && len(n.Outputs) > 0 {
		opset := opsets[n.Domain]
		if n.Domain == "" && opset < 6 {
			e.remove("consumed_inputs", ir.KindInts) // a hint about memory, on most operators
		}
		for _, c := range changes[n.Domain][n.Op] {
			if opset < c.opset {
				c.apply(e)
			}
		}
	}
	r.out = append(r.out, e.Node)
}

func (e *edit) index(attribute string, kind ir.Kind) int {
	return slices.IndexFunc(e.Attributes, func(a ir.Attribute) bool { return a.Name == attribute && a.Kind == kind })
}

// remove takes an attribute from the node. It returns nil if there is none of that kind.
func (e *edit) remove(attribute string, kind ir.Kind) *ir.Attribute {
	i := e.index(attribute, kind)
	if i < 0 {
		return nil
	}
	a := e.Attributes[i]
	e.Attributes = slices.Delete(e.Attributes, i, i+1)
	return &a
}

func (e *edit) removeInt(attribute string, absent int64) int64 {
	if a := e.remove(attribute, ir.KindInt); a != nil {
		return a.Ints[0]
	}
	return absent
}

// setDefault adds an attribute unless the node has it.
func (e *edit) setDefault(a ir.Attribute) {
	if e.index(a.Name, a.Kind) < 0 {
		e.Attributes = append(e.Attributes, a)
	}
}

// add adds a node and returns its result.
func (e *edit) add(op string, inputs []string, attributes ...ir.Attribute) string {
	e.spend(nodeCost)
	result := e.fresh(e.Outputs[0])
	e.out = append(e.out, ir.Node{Name: e.Name, Op: op, Inputs: inputs, Outputs: []string{result}, Attributes: attributes})
	return result
}

// of is add without attributes.
func (e *edit) of(op string, inputs ...string) string { return e.add(op, inputs) }

func value(t *ir.Tensor) ir.Attribute { return ir.TensorAttribute("value", t) }

func (e *edit) list(values ...int64) string {
	e.spend(len(values))
	return e.add("Constant", nil, value(ir.IntTensor(ir.Int64, []int64{int64(len(values))}, values...)))
}

func (e *edit) scalar(v float32) string {
	return e.add("Constant", nil, value(ir.FloatTensor(ir.Float32, nil, v)))
}

// ones returns integers of the shape that a name holds.
func (e *edit) ones(shape string) string {
	return e.add("ConstantOfShape", []string{shape}, value(ir.IntTensor(ir.Int64, []int64{1}, 1)))
}

// input returns input i, or "" if the node omits it.
func (e *edit) input(i int) string {
	if i < len(e.Inputs) {
		return e.Inputs[i]
	}
	return ""
}

// setInput gives the node input i, and omits any that it lacks before that.
func (e *edit) setInput(i int, name string) {
	for len(e.Inputs) <= i {
		e.Inputs = append(e.Inputs, "")
	}
	e.Inputs[i] = name
}

// followWith adds the node as it stands, and goes on with one that reads its result.
func (e *edit) followWith(op string, moreInputs ...string) {
	n := e.Node
	n.Outputs = append([]string{e.fresh(e.Outputs[0])}, e.Outputs[1:]...)
	e.spend(nodeCost)
	e.out = append(e.out, n)
	e.Node = ir.Node{Name: n.Name, Op: op, Inputs: append([]string{n.Outputs[0]}, moreInputs...), Outputs: e.Outputs[:1]}
}

// through makes the node work on a reshaped view of its first input, and restores the shape.
func (e *edit) through(view string) {
	shape := e.of("Shape", e.Inputs[0])
	e.Inputs[0] = view
	e.followWith("Reshape", shape)
	e.Attributes = []ir.Attribute{ir.Int("allowzero", 1)}
}
