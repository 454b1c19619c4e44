package network

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"unsafe"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/plan"
	"github.com/fastforward/fastforward/internal/race"
)

// RunFields runs on the caller's own slices. Package forward documents it.
func (n *Network[T]) RunFields(out, in []Data) error {
	if err := n.Check(); err != nil {
		return err
	}
	c, weights := n.caller(), n.weights.Load()
	if n.openField != nil {
		return n.runSequences(c, weights, out, in)
	}
	rows, err := n.bindOutputs(c, out)
	anyShared := false
	if err == nil {
		anyShared, err = n.bindInputs(c, in, rows)
	}
	if err == nil && rows > 0 {
		err = c.checkApart(out, in)
	}
	if err == nil && rows > 0 {
		err = n.runFixed(c, n.planFor(c, anyShared), weights, rows)
	}
	n.release(c, weights)
	return err
}

func (n *Network[T]) planFor(c *caller[T], anyShared bool) *plan.Plan[T] {
	if anyShared {
		return n.program.PlanSharing(c.shared)
	}
	return n.program.Plan
}

// bindOutputs returns the number of rows, which the outputs set.
func (n *Network[T]) bindOutputs(c *caller[T], out []Data) (rows int, err error) {
	ports := n.graph.Outputs
	for j := range out {
		d := &out[j]
		i, err := n.bind("output", c.call.Out, ports, n.outputIndex, d, j)
		if err != nil {
			return 0, err
		}
		if j == 0 {
			rows = d.length / ports[i].Width
		}
		if want := int64(rows) * int64(ports[i].Width); int64(d.length) != want {
			return 0, fmt.Errorf("output %q has %d elements, but %d rows of %d need %d", ports[i].Name, d.length, rows, ports[i].Width, want)
		}
		race.Write(d.bytes())
	}
	return rows, n.checkOutputsGiven(c)
}

func (n *Network[T]) checkOutputsGiven(c *caller[T]) error {
	for i := range c.call.Out {
		if c.call.Out[i].Stride == 0 {
			return fmt.Errorf("output %q has no slice: give it one, or leave it out with WithOutputs", n.graph.Outputs[i].Name)
		}
	}
	return nil
}

func (n *Network[T]) bindInputs(c *caller[T], in []Data, rows int) (anyShared bool, err error) {
	ports := n.graph.Inputs
	clear(c.shared)
	for j := range in {
		d := &in[j]
		i, err := n.bind("input", c.call.In, ports, n.inputIndex, d, j)
		if err != nil {
			return false, err
		}
		switch width := ports[i].Width; {
		case int64(d.length) == int64(rows)*int64(width):
		case d.length == width && (rows > 0 || len(in) > 1): // a user may have no candidates
			c.shared[i] = 1
		default:
			return false, fmt.Errorf("input %q has %d elements, but needs %d for each of the %d rows of output, or for one row that all share",
				ports[i].Name, d.length, width, rows)
		}
		race.Read(d.bytes())
	}
	return n.finishInputs(c)
}

// finishInputs drops the columns that nothing reads, and marks those that are shared.
func (n *Network[T]) finishInputs(c *caller[T]) (anyShared bool, err error) {
	ports := n.graph.Inputs
	for i := range ports {
		switch column := &c.call.In[i]; {
		case !n.needed[i]:
			*column, c.shared[i] = plan.Column{}, 0
		case column.Stride == 0:
			return false, fmt.Errorf("input %q is missing", ports[i].Name)
		case c.shared[i] != 0:
			column.Stride, anyShared = 0, true
		}
	}
	return anyShared, nil
}

// bind sets the column of the field that d names, and returns its index. The
// guess spares a caller who keeps the fields in order the look-up.
func (n *Network[T]) bind(side string, columns []plan.Column, ports []graph.Port, index map[string]int, d *Data, guess int) (int, error) {
	i, known := guess, guess < len(ports) && ports[guess].Name == d.name
	if !known {
		i, known = index[d.name]
	}
	switch {
	case !known:
		return 0, fmt.Errorf("there is no %s %q: the %ss are %s", side, d.name, side, graph.Names(ports))
	case columns[i].Stride != 0:
		return 0, fmt.Errorf("%s %q is given twice", side, d.name)
	case (d.kind == graph.Text) != (ports[i].Type == graph.Text):
		return 0, fmt.Errorf("%s %q is of type %v, but its slice is of type %v", side, d.name, ports[i].Type, d.kind)
	case d.hasLengths && (ports[i].Axis == "" || side == "output"):
		return 0, fmt.Errorf("%s %q is given with lengths, which only an input with an open axis takes", side, d.name)
	case d.kind == graph.Float && uintptr(d.size) != unsafe.Sizeof(T(0)):
		return 0, fmt.Errorf("%s %q is given as float%d, but the network computes in %T", side, d.name, 8*d.size, T(0))
	}
	columns[i] = plan.Column{Type: d.kind, First: d.first, Stride: ports[i].Width}
	return i, nil
}

// checkApart returns an error if an output overlaps any other slice. The outputs
// usually lie as in the last call, and are then sorted already.
func (c *caller[T]) checkApart(out, in []Data) error {
	for len(c.order) < len(out) {
		c.order = append(c.order, len(c.order))
	}
	for i := 1; i < len(out); i++ {
		if out[c.order[i-1]].end() > out[c.order[i]].start() {
			if err := c.sortOutputs(out); err != nil {
				return err
			}
		}
	}
	start, end := out[c.order[0]].start(), out[c.order[len(out)-1]].end()
	for j := range in {
		d := &in[j]
		if d.start() >= end || d.end() <= start {
			continue
		}
		i := sort.Search(len(out)-1, func(i int) bool { return out[c.order[i]].end() > d.start() })
		if nearest := &out[c.order[i]]; nearest.overlaps(d) {
			return overlapError(nearest, d)
		}
	}
	return nil
}

func (c *caller[T]) sortOutputs(out []Data) error {
	slices.SortFunc(c.order, func(i, j int) int { return cmp.Compare(out[i].start(), out[j].start()) })
	for i := 1; i < len(out); i++ {
		earlier, later := min(c.order[i-1], c.order[i]), max(c.order[i-1], c.order[i])
		if out[later].overlaps(&out[earlier]) {
			return overlapError(&out[later], &out[earlier])
		}
	}
	return nil
}

func overlapError(output, other *Data) error {
	return fmt.Errorf("output %q overlaps %q", output.name, other.name)
}
