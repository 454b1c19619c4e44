package network

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
)

// withLengths calls do with the rows and the lengths of some inputs, without running them.
func (n *Network[T]) withLengths(in []Data, do func(c *caller[T], rows int)) error {
	c := n.caller()
	defer n.release(c, n.weights.Load())
	if err := n.in.bind(c.call.In, c.inputOf, in); err != nil {
		return err
	}
	m, err := n.measure(c, in)
	if err = cmp.Or(err, m.err()); err == nil {
		do(c, m.rows)
	}
	return err
}

// OutputSize returns the number of elements that an output has for some inputs.
func (n *Network[T]) OutputSize(output string, in []Data) (int, error) {
	if err := n.Check(); err != nil {
		return 0, err
	}
	i, known := n.out.index[output]
	if !known {
		return 0, n.out.unknown(output)
	}
	var size float64
	err := n.withLengths(in, func(c *caller[T], rows int) { size = n.elements(c, &n.out.ports[i], rows) })
	if size > math.MaxInt/8 {
		return 0, fmt.Errorf("output %q would have %.0f elements, which this system cannot address", output, size)
	}
	return int(size), err
}

// AppendLengths appends the number of steps that each row of some inputs has along an axis.
func (n *Network[T]) AppendLengths(lengths []int, axis string, in []Data) ([]int, error) {
	if err := n.Check(); err != nil {
		return lengths, err
	}
	if !slices.Contains(n.axes, n.graph.AxisNamed(axis)) {
		return lengths, fmt.Errorf("no output depends on an axis %q", axis)
	}
	return n.AppendRowSizes(lengths, axis, "", in)
}

// AppendRowSizes appends, for each row of some inputs, how many times its Width an output or an
// operation with these axes has: 1 without an axis, and else the row's steps or its pairs of steps.
func (n *Network[T]) AppendRowSizes(sizes []int, axis, innerAxis string, in []Data) ([]int, error) {
	d := graph.Steps(n.graph.AxisNamed(axis))
	if innerAxis != "" {
		d = graph.Domain{Outer: d.Inner, Inner: n.graph.AxisNamed(innerAxis)}
	}
	err := n.withLengths(in, func(c *caller[T], rows int) {
		for row := range rows {
			sizes = append(sizes, int(c.call.RowsOf(d, row, row+1)))
		}
	})
	return sizes, err
}

// NewOutputs returns room for the results of some inputs, each output in the type that it is computed in.
func NewOutputs[T dot.Float](n *Network[T], in []Data) (data []Data, err error) {
	for _, out := range n.out.ports {
		size, err := n.OutputSize(out.Name, in)
		if err != nil {
			return nil, err
		}
		switch kind := n.graph.Nodes[out.Node].Type; kind {
		case graph.Float:
			data = append(data, NewData(out.Name, kind, make([]T, size)))
		case graph.Int:
			data = append(data, NewData(out.Name, kind, make([]int64, size)))
		default:
			data = append(data, NewData(out.Name, kind, make([]string, size)))
		}
	}
	return data, nil
}
