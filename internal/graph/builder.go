package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
)

// A Builder makes a [Graph]. Each method checks its arguments, adds a node and
// returns its value. The first mistake sticks: later calls do nothing.
//
// Package forward converts its Graph to this type, so no field may be exported.
type Builder[T dot.Float] struct {
	id     *byte // tells this builder's values from those of others
	graph  Graph[T]
	inputs map[string]int // their nodes, by name
	layers int
	name   string // for new nodes
	err    error

	loops   map[int]*loop // of the nodes in the body of a recurrence
	swapped map[int]int   // from a node of pairs to its [Builder.Swap], and back
}

// A Value is a node of a [Builder]. Values are comparable.
type Value struct {
	builder     *byte
	node, width int
	elements    Type
	domain      Domain
}

// Domain returns what the value has a row for.
func (v Value) Domain() Domain { return v.domain }

// Width returns the number of elements in the row.
func (v Value) Width() int { return v.width }

// Index returns the position of its node in the graph.
func (v Value) Index() int { return v.node }

// Type returns Float, Int or Text.
func (v Value) Type() Type { return v.elements }

// MaxWidth keeps the sizes of scratch memory far from overflow.
const MaxWidth = 1 << 26

// NewBuilder starts a graph that has no input yet.
func NewBuilder[T dot.Float]() *Builder[T] {
	return &Builder[T]{id: new(byte), inputs: map[string]int{}, loops: map[int]*loop{}, swapped: map[int]int{}}
}

// Resume starts with a copy of the nodes, parameters and inputs of g, at the same indices.
func Resume[T dot.Float](g *Graph[T]) *Builder[T] {
	b := NewBuilder[T]()
	b.graph = *g.Clone()
	for _, in := range g.Inputs {
		b.inputs[in.Name] = in.Node
	}
	return b
}

// Err returns the first mistake, if any.
func (b *Builder[T]) Err() error {
	if b.id == nil {
		return errors.New("the graph was not made by NewGraph")
	}
	return b.err
}

// Fail records a mistake, unless there was an earlier one.
func (b *Builder[T]) Fail(err error) Value {
	if b.err == nil {
		b.err = err
	}
	return Value{}
}

// NameNodes gives a name to the nodes that are added until restore is called.
func (b *Builder[T]) NameNodes(name string) (restore func()) {
	outer := b.name
	b.name = name
	return func() { b.name = outer }
}

// Value returns the value of a node.
func (b *Builder[T]) Value(node int) Value {
	n := &b.graph.Nodes[node]
	return Value{b.id, node, n.Width, n.Type, n.Domain}
}

// Node returns the node that computes v, which must not be changed.
func (b *Builder[T]) Node(v Value) *Node { return &b.graph.Nodes[v.node] }

// Inputs returns the inputs so far.
func (b *Builder[T]) Inputs() []Port { return b.graph.Inputs }

// Parameters returns the parameters so far, which must not be changed.
func (b *Builder[T]) Parameters() []Parameter[T] { return b.graph.Parameters }

// Input adds an input after those that exist. A Bool input gives a Float value.
func (b *Builder[T]) Input(name string, t Type, width int) Value {
	n := Node{Kind: Input, Type: t, Width: width}
	switch _, taken := b.inputs[name]; {
	case t > Text:
		return b.Fail(fmt.Errorf("input %q: %d is not a type", name, t))
	case taken:
		return b.Fail(fmt.Errorf("two inputs are named %q", name))
	case t == Bool:
		n.Type = Float
	}
	v := b.add(n)
	if b.Err() == nil {
		b.inputs[name] = v.node
		b.graph.Inputs = append(b.graph.Inputs, Port{Field: Field{Name: name, Width: width, Type: t}, Node: v.node})
	}
	return v
}

// ShareInput sets [Port.Shared] on the input that was added last.
func (b *Builder[T]) ShareInput() {
	if b.Err() == nil {
		b.graph.Inputs[len(b.graph.Inputs)-1].Shared = true
	}
}

// InputNamed returns an input that was added earlier.
func (b *Builder[T]) InputNamed(name string) Value {
	node, ok := b.inputs[name]
	if !ok || b.Err() != nil {
		return b.Fail(fmt.Errorf("there is no input %q", name))
	}
	return b.Value(node)
}

// An Output names a value that a network returns. Type is that of its field: a
// Float value of whole numbers may be given out as Int or Bool.
type Output struct {
	Name  string
	Value Value
	Type  Type
	Runs  int // see [Field]; 0 is 1
}

// Finish returns the graph that computes the outputs. The builder can be used further.
func (b *Builder[T]) Finish(outputs []Output, c Classifier) (*Graph[T], error) {
	g := b.graph.Clone()
	g.Outputs, g.Classifier = nil, c
	for _, out := range outputs {
		if !b.Accepts(out.Value) {
			break
		}
		if have := out.Value.elements; out.Type != have && (have == Text || out.Type != Int && out.Type != Bool) {
			return nil, fmt.Errorf("output %q is %v, not %v", out.Name, have, out.Type)
		}
		if b.loops[out.Value.node] != nil {
			return nil, fmt.Errorf("output %q is part of a recurrence's body", out.Name)
		}
		if out.Value.width%max(out.Runs, 1) != 0 {
			return nil, fmt.Errorf("output %q has %d elements, which are not %d runs", out.Name, out.Value.width, out.Runs)
		}
		port := Port{Field: Field{Name: out.Name, Width: out.Value.width, Type: out.Type}, Node: out.Value.node}
		g.setAxes(&port, out.Runs)
		g.Outputs = append(g.Outputs, port)
	}
	if err := b.Err(); err != nil {
		return nil, err
	}
	if err := errors.Join(checkPorts("input", g.Inputs), checkPorts("output", g.Outputs)); err != nil {
		return nil, err
	}
	if c.Classes != nil && (c.Output >= len(outputs) || len(c.Classes) != g.Outputs[c.Output].Width) {
		return nil, fmt.Errorf("there are %d classes, and no output of that width for them", len(c.Classes))
	}
	sideBySide(g.Inputs)
	sideBySide(g.Outputs)
	return g, nil
}

func checkPorts(what string, ports []Port) error {
	var width int64
	for _, p := range ports {
		width += int64(p.Width)
	}
	if width < 1 || width > MaxWidth {
		return fmt.Errorf("a row of %s has %d elements, but must have between 1 and %d", what, width, MaxWidth)
	}
	return nil
}

// push adds a node whose domain is settled.
func (b *Builder[T]) push(n Node, operands []Value) Value {
	if !b.Accepts(operands...) {
		return Value{}
	}
	if n.Width < 1 || n.Width > MaxWidth {
		return b.Fail(fmt.Errorf("a row has %d elements, but must have between 1 and %d", n.Width, MaxWidth))
	}
	for _, v := range operands {
		n.Operands = append(n.Operands, v.node)
	}
	n.Name = cmp.Or(n.Name, b.name)
	b.graph.Nodes = appendDoubling(b.graph.Nodes, n)
	b.joinLoop(len(b.graph.Nodes) - 1)
	return b.Value(len(b.graph.Nodes) - 1)
}

// appendDoubling leaves less garbage than append, which grows a long slice by a quarter.
func appendDoubling(s []Node, e Node) []Node {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, e)
}

// times multiplies positive sizes. Where an int could overflow, the result is merely too wide.
func times(a, b int) int {
	const tooWide = MaxWidth + 1
	return int(min(int64(min(a, tooWide))*int64(min(b, tooWide)), tooWide))
}

// Accepts reports whether the builder is still sound and the values are its own.
func (b *Builder[T]) Accepts(values ...Value) bool {
	for _, v := range values {
		if v.builder == nil || v.builder != b.id {
			b.Fail(errors.New("a value does not belong to this graph"))
		}
	}
	return b.Err() == nil
}

// acceptsAs is Accepts for a value that must have one of some types.
func (b *Builder[T]) acceptsAs(x Value, types ...Type) bool {
	if b.Accepts(x) && !slices.Contains(types, x.elements) {
		b.Fail(fmt.Errorf("a value is %v, but must be %v", x.elements, types[0]))
	}
	return b.Err() == nil
}

func (b *Builder[T]) acceptsGroups(x Value, group int) bool {
	if b.Accepts(x) && (group < 1 || x.width%group != 0) {
		b.Fail(fmt.Errorf("a row of %d elements cannot be cut into groups of %d", x.width, group))
	}
	return b.Err() == nil
}
