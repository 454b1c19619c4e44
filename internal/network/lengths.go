package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
)

// A measure is the rows of a call. Their lengths are in the call's Starts.
type measure struct {
	rows int
	// fault is the first row whose lengths are wrong. The starts are right up to it.
	fault *RowError
}

// validRows returns the number of rows before the fault.
func (m measure) validRows() int {
	if m.fault != nil {
		return m.fault.Row
	}
	return m.rows
}

func (m measure) err() error {
	if m.fault == nil {
		return nil
	}
	return PublishRowError(m.fault)
}

func (m *measure) fail(row int, field string, steps int, problem string) {
	m.fault = &RowError{Row: row, Field: field, Column: wholeField, Value: fmt.Sprint("a length of ", steps), Problem: problem}
}

// A lengthSource is the input whose lengths have set an axis.
type lengthSource struct {
	name          string
	known, shared bool
}

// elements returns how many a field has in the first rows of a call. A float64 cannot overflow.
func (n *Network[T]) elements(c *caller[T], p *graph.Port, rows int) float64 {
	if p.Axis == "" {
		return float64(rows) * float64(p.Width)
	}
	return float64(c.call.RowsOf(n.graph.Nodes[p.Node].Domain, 0, rows)) * float64(p.Width)
}

// measureFixed is measure for a network whose axes, if it has any, are all of fixed lengths.
func (n *Network[T]) measureFixed(c *caller[T], rows int) measure {
	m := measure{rows: rows}
	if n.axes != nil {
		n.deriveLengths(c, &m)
	}
	return m
}

// measure counts the rows of inputs that are bound, checks their sizes, and sets the starts of all axes.
func (n *Network[T]) measure(c *caller[T], in []Data) (measure, error) {
	m := measure{rows: 1}
	for j := 0; j < len(in) && m.rows == 1; j++ { // an input of one row may be shared
		if port := &n.in.ports[c.inputOf[j]]; port.Axis == "" {
			m.rows = in[j].length / port.Width
		} else if in[j].hasLengths {
			m.rows = in[j].rows
		}
	}
	clear(c.sources)
	for j := range in {
		if in[j].hasLengths {
			if err := n.readLengths(c, &m, &in[j], c.inputOf[j]); err != nil {
				return m, err
			}
		}
	}
	for j := range in {
		if !in[j].hasLengths {
			if err := n.checkSize(c, m, &in[j], c.inputOf[j]); err != nil {
				return m, err
			}
		}
	}
	for _, axis := range n.axes {
		if n.graph.Axis(axis).Given && !c.sources[axis].known {
			return m, fmt.Errorf("input %q is missing", n.inputAlong(axis))
		}
	}
	n.deriveLengths(c, &m)
	return m, nil
}

// resetStarts makes room for the starts of an axis, of which the first is 0.
func (c *caller[T]) resetStarts(axis graph.Axis, rows int) {
	c.call.Starts[axis] = append(slices.Grow(c.call.Starts[axis][:0], rows+1), 0)[:rows+1]
}

// readLengths sets the starts of an input's axis from its lengths, or checks them if another input has set them.
func (n *Network[T]) readLengths(c *caller[T], m *measure, d *Data, input int) error {
	port, lengths := &n.graph.Inputs[input], d.lengths()
	axis := n.graph.Nodes[port.Node].Domain.Inner
	if len(lengths) != m.rows && len(lengths) != 1 {
		return fmt.Errorf("input %q has %d lengths, but needs one for each of the %d rows, or one that all share", port.Name, len(lengths), m.rows)
	}
	if len(lengths) == 0 && d.length > 0 {
		return fmt.Errorf("input %q has %d elements, but no lengths", port.Name, d.length)
	}
	isShared, other := len(lengths) != m.rows, c.sources[axis]
	if isShared {
		n.share(c, input)
	}
	if !other.known {
		c.sources[axis] = lengthSource{name: port.Name, known: true, shared: isShared}
		c.resetStarts(axis, m.rows)
	}
	starts, left := c.call.Starts[axis], d.length
	for row := 0; row < m.validRows(); row++ {
		steps := lengths[min(row, len(lengths)-1)]
		switch isOwn := row < len(lengths); {
		case steps < 0:
			m.fail(row, port.Name, steps, "is negative")
		case steps > n.stepLimit || starts[row] > math.MaxInt-steps:
			m.fail(row, port.Name, steps, fmt.Sprintf("is beyond the limit of %d steps", n.stepLimit))
		case isOwn && steps > left/port.Width:
			m.fail(row, port.Name, steps, fmt.Sprintf("needs more than the %d elements that are left of its data", left))
		case isOwn && row == len(lengths)-1 && steps*port.Width != left:
			m.fail(row, port.Name, steps, fmt.Sprintf("leaves %d elements of its data unused", left-steps*port.Width))
		case other.known && steps != c.length(axis, row):
			m.fail(row, port.Name, steps, fmt.Sprintf("differs from the %d steps that %q has along axis %q", c.length(axis, row), other.name, port.Axis))
		case isOwn:
			left -= steps * port.Width
			fallthrough
		default:
			starts[row+1] = starts[row] + steps
		}
	}
	return nil
}

// checkSize checks an input that has no lengths of its own, and notes whether it is shared.
func (n *Network[T]) checkSize(c *caller[T], m measure, d *Data, input int) error {
	port := &n.graph.Inputs[input]
	axis := n.graph.Nodes[port.Node].Domain.Inner
	if axis != 0 && !c.sources[axis].known {
		return fmt.Errorf("input %q has the open axis %q: say with WithLengths how many steps each row has", port.Name, port.Axis)
	}
	mayShare := axis == 0 || c.sources[axis].shared
	switch have, want := float64(d.length), n.elements(c, port, m.validRows()); {
	case have == want && m.fault == nil:
	case mayShare && (m.rows == 0 && axis != 0 || (axis == 0 || m.validRows() > 0) && have == n.elements(c, port, 1)):
		n.share(c, input)
	case m.fault == nil:
		return fmt.Errorf("input %q has %d elements, but these %d rows need %.0f", port.Name, d.length, m.rows, want)
	case have < want:
		return m.err()
	}
	return nil
}

// deriveLengths sets the starts of the axes that are not given, and checks the limits of all.
func (n *Network[T]) deriveLengths(c *caller[T], m *measure) {
	for _, axis := range n.axes {
		info := n.graph.Axis(axis)
		if !info.Given {
			c.resetStarts(axis, m.rows)
		}
		starts := c.call.Starts[axis]
		for row := 0; row < m.validRows(); row++ {
			steps := 0
			if info.Given {
				steps = c.length(axis, row)
			} else {
				for _, from := range info.From {
					steps += c.length(from, row)
				}
				steps = info.Length(steps)
			}
			if steps < info.Least || steps > min(info.Most, n.stepLimit) || starts[row] > math.MaxInt-steps {
				n.failOnLimit(c, m, axis, row, steps)
			}
			starts[row+1] = starts[row] + steps
		}
	}
}

func (c *caller[T]) length(axis graph.Axis, row int) int {
	return c.call.Starts[axis][row+1] - c.call.Starts[axis][row]
}

func (n *Network[T]) failOnLimit(c *caller[T], m *measure, axis graph.Axis, row, steps int) {
	info, given := n.graph.Axis(axis), n.graph.GivenAxis(axis)
	problem, limit := "is too long: axis %q can have at most %d steps", min(info.Most, n.stepLimit)
	if steps < info.Least {
		problem, limit = TooShort+": axis %q needs at least %d steps", info.Least
	}
	if given != 0 {
		steps = c.length(given, row)
	}
	m.fail(row, n.inputAlong(given), steps, fmt.Sprintf(problem, info.Name, limit))
}

// inputAlong returns the name of the first input that has an axis, or "".
func (n *Network[T]) inputAlong(axis graph.Axis) string {
	for _, in := range n.graph.Inputs {
		if axis != 0 && n.graph.Nodes[in.Node].Domain.Inner == axis {
			return in.Name
		}
	}
	return ""
}
