package export

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A recurrence is a Scan. Its body gets the state, and one step of each value
// that it reads. It gives the next state twice: to carry, and to keep.
func recurKind[T dot.Float]() kind[T] {
	k := kind[T]{(*writer[T]).recur, []form[T]{{
		"recur(operands) = Scan(operands, body=@, num_scan_inputs=@, scan_input_directions=@, scan_output_directions=@)", (*call[T]).recur,
	}}}
	for i, p := range paddings {
		k.forms = append(k.forms, form[T]{"ToScan" + p.name + "(x) = Transpose(" + p.add + ", perm=[1 0 2])", func(c *call[T]) tensor {
			x := c.whole(0, 1)
			require(x.rank == 2)
			x.stage, x.padding = toScan, padding(i)
			return x
		}}, form[T]{"FromScan" + p.name + "(states) = x = Transpose(states, perm=[1 0 2]); " + p.remove, func(c *call[T]) tensor {
			x := c.operand(0, fromScan)
			require(x.padding == padding(i))
			return c.wholeResult(x.value, x.dims...)
		}})
	}
	return k
}

// ONNX Runtime cannot scan a row of no steps. So a Scan gets a step of zeros
// to take last, whose state is dropped, unless its body could fail on that.
type padding uint8

const (
	unpadded padding = iota
	paddedAfter
	paddedBefore
)

var paddings = [...]struct{ name, add, remove string }{
	unpadded:     {"", "x", "x"},
	paddedAfter:  {"PaddedAfter", "Pad(x, [0 0 0 0 1 0])", "Slice(x, [0], [-1], [1])"},
	paddedBefore: {"PaddedBefore", "Pad(x, [0 1 0 0 0 0])", "Slice(x, [1], [9223372036854775807], [1])"},
}

// paddingFor returns the padding of a recurrence that computes or reads some nodes.
func (w *writer[T]) paddingFor(nodes []int, reverse bool) padding {
	switch {
	case slices.ContainsFunc(nodes, func(i int) bool {
		n := &w.g.Nodes[i]
		return n.Type != graph.Float || w.inLoop[i] && slices.Contains([]graph.Kind{graph.Lookup, graph.Encode, graph.Pick, graph.Scatter}, n.Kind)
	}):
		return unpadded
	case reverse:
		return paddedBefore
	}
	return paddedAfter
}

// scanning returns the attributes of a Scan over so many values, but for its body.
func scanning(count int, reverse bool) []ir.Attribute {
	direction := []int64{0}
	if reverse {
		direction[0] = 1
	}
	return []ir.Attribute{
		ir.Int("num_scan_inputs", int64(count)),
		ir.Ints("scan_input_directions", slices.Repeat(direction, count)...), ir.Ints("scan_output_directions", direction...),
	}
}

// bodyOf returns, in order, the nodes of a recurrence that depend on its state, and the others that it takes a step of.
func (w *writer[T]) bodyOf(n *graph.Node) (inside, scanned []int) {
	seen := map[int]bool{n.Operands[0]: true}
	for open := []int{n.Operands[1]}; len(open) > 0; open = open[1:] {
		switch i := open[0]; {
		case seen[i]:
		case w.inLoop[i]:
			inside, open = append(inside, i), append(open, w.g.Nodes[i].Operands...)
		case w.values[i].rank > 0:
			scanned = append(scanned, i)
		}
		seen[open[0]] = true
	}
	slices.Sort(inside)
	slices.Sort(scanned)
	return inside, scanned
}

func (w *writer[T]) recur(n *graph.Node, _ []value) value {
	state := n.Operands[0]
	inside, scanned := w.bodyOf(n)
	operands := []value{w.flat(w.batched(w.values[w.g.Nodes[state].Operands[0]]))}
	for _, i := range scanned {
		operands = append(operands, w.flat(w.values[i]))
	}
	if scanned == nil { // A Scan takes its length from what it scans.
		operands = append(operands, w.positions(n.Domain.Inner, graph.Float))
	}
	pad := paddings[w.paddingFor(slices.Concat(inside, scanned), n.Reverse)].name
	for j := 1; j < len(operands); j++ {
		operands[j].name = w.call("ToScan"+pad, operands[j].name)
	}

	var body ir.Graph
	start, around := len(w.Nodes), map[int]value{}
	for j, v := range operands {
		v.name, v.frame = w.unique(either(j == 0, "state", "step")), frame{1, n.Domain}
		body.Inputs = append(body.Inputs, w.declare(v.name, graph.Field{Type: v.elements, Width: v.width()}))
		if j == 0 {
			w.values[state] = v
		} else if scanned != nil {
			around[scanned[j-1]], w.values[scanned[j-1]] = w.values[scanned[j-1]], v
		}
	}
	for _, i := range inside {
		w.writeNode(i)
	}
	next := w.flat(w.values[n.Operands[1]])
	for range 2 {
		body.Outputs = append(body.Outputs, w.declare(w.call("identity", next.name), graph.Field{Width: n.Width}))
	}
	body.Nodes, w.Nodes = slices.Clone(w.Nodes[start:]), w.Nodes[:start]
	for i, v := range around {
		w.values[i] = v
	}

	attributes := append(scanning(len(operands)-1, n.Reverse), ir.Attribute{Name: "body", Kind: ir.KindGraph, Graph: &body})
	states := w.callWith("recur", namesOf(operands), attributes...)
	w.Nodes[len(w.Nodes)-1].Outputs = []string{w.unique("last_state"), states}
	return valueOver(n.Domain, w.call("FromScan"+pad, states), n.Width)
}

func (c *call[T]) recur() tensor {
	body, initial, first := c.attribute("body", ir.KindGraph).Graph, c.whole(0, 1), c.operand(1, toScan)
	reverse := slices.Equal(c.attribute("scan_output_directions", ir.KindInts).Ints, []int64{1})
	for _, want := range scanning(len(c.node.Inputs)-1, reverse) {
		require(slices.Equal(c.attribute(want.Name, want.Kind).Ints, want.Ints))
	}
	require(c.scope == nil && len(body.Inputs) == len(c.node.Inputs) && len(body.Outputs) == 2 && body.Initializers == nil)
	require(first.padding == unpadded || reverse == (first.padding == paddedBefore))
	step := frame{1, first.domain}
	inputs := []tensor{c.result(step, c.State(initial.value, first.domain.Inner), initial.dims...)}
	for i := 1; i < len(c.node.Inputs); i++ {
		x := c.operand(i, toScan)
		require(x.frame == first.frame && x.padding == first.padding)
		inputs = append(inputs, c.result(step, x.value, x.dims...))
	}

	c.scope = c.node
	for i, t := range inputs {
		c.define(body.Inputs[i].Name, t)
	}
	c.readNodes(body.Nodes)
	carried, kept := c.lookUp(body.Outputs[0].Name), c.lookUp(body.Outputs[1].Name)
	for _, t := range []tensor{carried, kept} {
		require(t.stage == computed && t.value == kept.value && t.frame == step && t.elem == c.float && slices.Equal(t.dims, initial.dims))
	}
	c.scope, c.results = nil, 2
	states := c.wholeResult(c.Recur(inputs[0].value, kept.value, reverse), initial.dims...)
	states.stage, states.padding = fromScan, first.padding
	return states
}
