package network

import (
	"fmt"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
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
	err := n.runFields(c, weights, out, in)
	n.release(c, weights)
	return err
}

func (n *Network[T]) runFields(c *caller[T], weights *plan.Weights[T], out, in []Data) error {
	if err := n.out.bind(c.call.Out, c.outputOf, out); err != nil {
		return err
	}
	if len(out) < len(n.out.ports) {
		return fmt.Errorf("output %q has no slice: give it one, or leave it out with WithOutputs", n.out.missing(c.call.Out).Name)
	}
	if err := n.in.bind(c.call.In, c.inputOf, in); err != nil {
		return err
	}
	if len(in) < len(n.in.ports) {
		if port := n.in.missing(c.call.In); port != nil {
			return fmt.Errorf("input %q is missing", port.Name)
		}
	}
	m, err := n.checkSizes(c, out, in)
	if err != nil {
		return err
	}
	if err := c.checkApart(out, in); err != nil {
		return err
	}
	if race.Enabled {
		for i := range in {
			race.Read(in[i].bytes())
		}
		for i := range out {
			race.Write(out[i].bytes())
		}
	}
	return n.run(c, weights, m)
}

// checkSizes finds the rows of a call. The inputs set their number if the network has an open axis, and else the outputs do.
func (n *Network[T]) checkSizes(c *caller[T], out, in []Data) (m measure, err error) {
	isOpen := n.openField != nil
	if !isOpen {
		m = n.measureFixed(c, out[0].length/n.out.ports[c.outputOf[0]].Width)
	} else if m, err = n.measure(c, in); err != nil {
		return m, err
	}
	for j := range out {
		port, have := &n.out.ports[c.outputOf[j]], float64(out[j].length)
		switch want := n.elements(c, port, m.validRows()); {
		case m.fault == nil && have != want:
			return m, fmt.Errorf("output %q has %d elements, but these %d rows need %.0f", port.Name, out[j].length, m.rows, want)
		case have < want:
			return m, m.err()
		}
	}
	for j := 0; j < len(in) && !isOpen; j++ {
		switch port, have := &n.in.ports[c.inputOf[j]], in[j].length; {
		case int64(have) == int64(m.rows)*int64(port.Width):
		case have == port.Width && (m.rows > 0 || len(in) > 1): // a user may have no candidates
			n.share(c, c.inputOf[j])
		default:
			return m, fmt.Errorf("input %q has %d elements, but needs %d for each of the %d rows of output, or for one row that all share",
				port.Name, have, port.Width, m.rows)
		}
	}
	return m, nil
}

// share notes that an input is given once for all the rows.
func (n *Network[T]) share(c *caller[T], input int) {
	if n.in.needed[input] {
		c.call.In[input].Stride, c.shared[input], c.anyShared = 0, 1, true
	}
}

// A fieldSet is the inputs or the outputs of a network.
type fieldSet struct {
	side      string // "input" or "output"
	ports     []graph.Port
	index     map[string]int // by name
	needed    []bool         // false for an input that no output depends on
	floatSize uint8
}

func newFieldSet[T dot.Float](side string, ports []graph.Port, uses []int) fieldSet {
	s := fieldSet{side: side, ports: ports, index: graph.IndexByName(ports), floatSize: uint8(unsafe.Sizeof(T(0)))}
	for _, p := range ports {
		s.needed = append(s.needed, uses[p.Node] > 0)
	}
	return s
}

// bind points the columns, which must be empty, at the slices that name them. It sets fieldOf[j] to the field of data[j].
func (s *fieldSet) bind(columns []plan.Column, fieldOf []int, data []Data) error {
	for j := range data {
		// Callers who keep the fields in order are spared the look-up.
		d, i := &data[j], j
		if j >= len(s.ports) || s.ports[j].Name != d.name {
			var known bool
			if i, known = s.index[d.name]; !known {
				return s.unknown(d.name)
			}
		}
		port, column := &s.ports[i], &columns[i]
		switch {
		case column.Stride != 0:
			return fmt.Errorf("%s %q is given twice", s.side, d.name)
		case (d.kind == graph.Text) != (port.Type == graph.Text):
			return fmt.Errorf("%s %q is of type %v, but its slice is of type %v", s.side, d.name, port.Type, d.kind)
		case d.hasLengths && (port.Axis == "" || s.side == "output"):
			return fmt.Errorf("%s %q is given with lengths, which only an input with an open axis takes", s.side, d.name)
		case d.kind == graph.Float && d.size != s.floatSize:
			return fmt.Errorf("%s %q is given as float%d, but the network computes in float%d", s.side, d.name, 8*d.size, 8*s.floatSize)
		case s.needed[i]:
			column.First = d.first
		}
		column.Type, column.Stride, fieldOf[j] = d.kind, port.Width, i
	}
	return nil
}

func (s *fieldSet) unknown(name string) error {
	return fmt.Errorf("there is no %s %q: the %ss are %s", s.side, name, s.side, graph.Names(s.ports))
}

// missing returns the first field that is needed and not bound, if any.
func (s *fieldSet) missing(columns []plan.Column) *graph.Port {
	for i := range columns {
		if s.needed[i] && columns[i].Stride == 0 {
			return &s.ports[i]
		}
	}
	return nil
}
