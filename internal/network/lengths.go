package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/plan"
	"github.com/fastforward/fastforward/internal/race"
)

// A measure is what the inputs of a call to a network with open axes say about its rows.
type measure struct {
	rows int
	// fault is the first row whose lengths are wrong. The starts are right up to it.
	fault *RowError
}

// sound returns the number of rows before the fault.
func (m *measure) sound() int {
	if m.fault != nil {
		return m.fault.Row
	}
	return m.rows
}

func (m *measure) fail(row int, field string, steps int, problem string) {
	m.fault = &RowError{Row: row, Field: field, Column: WholeField, Value: fmt.Sprint("a length of ", steps), Problem: problem}
}

// runSequences is RunFields for a network with open axes. There the inputs set the number of rows.
func (n *Network[T]) runSequences(c *caller[T], weights *plan.Weights[T], out, in []Data) error {
	m, err := n.measure(c, in)
	anyShared := false
	if err == nil {
		anyShared, err = n.finishInputs(c)
	}
	if err == nil {
		err = n.bindSequenceOutputs(c, out, m)
	}
	if err == nil && m.sound() > 0 {
		err = c.checkApart(out, in)
	}
	if err == nil && m.sound() > 0 {
		err = n.run(c, n.planFor(c, anyShared), weights, m.sound())
	}
	if n.release(c, weights); err == nil && m.fault != nil {
		return PublishRowError(m.fault)
	}
	return err
}

func (n *Network[T]) bindSequenceOutputs(c *caller[T], out []Data, m measure) error {
	ports := n.graph.Outputs
	for j := range out {
		d := &out[j]
		i, err := n.bind("output", c.call.Out, ports, n.outputIndex, d, j)
		if err != nil {
			return err
		}
		switch want := n.elements(c, &ports[i], m.sound()); {
		case m.fault != nil && float64(d.length) < want:
			return PublishRowError(m.fault)
		case m.fault == nil && float64(d.length) != want:
			return fmt.Errorf("output %q has %d elements, but these %d rows need %.0f", ports[i].Name, d.length, m.rows, want)
		}
		race.Write(d.bytes())
	}
	return n.checkOutputsGiven(c)
}

// elements returns how many a field has in the first rows of a call. A float64 cannot overflow.
func (n *Network[T]) elements(c *caller[T], p *graph.Port, rows int) float64 {
	return float64(c.call.RowsOf(n.graph.Nodes[p.Node].Domain, 0, rows)) * float64(p.Width)
}

// measure binds the inputs, and sets the starts of all axes.
func (n *Network[T]) measure(c *caller[T], in []Data) (m measure, err error) {
	ports := n.graph.Inputs
	m.rows, c.fieldOf = 1, c.fieldOf[:0]
	for j := range in {
		d := &in[j]
		i, err := n.bind("input", c.call.In, ports, n.inputIndex, d, j)
		if err != nil {
			return m, err
		}
		c.fieldOf = append(c.fieldOf, i)
		switch {
		case m.rows != 1:
		case ports[i].Axis == "":
			m.rows = d.length / ports[i].Width
		case d.hasLengths:
			m.rows = d.rows
		}
		race.Read(d.bytes())
	}
	clear(c.shared)
	clear(c.lengthsFrom)
	for j := range in {
		if in[j].hasLengths {
			if err := n.readLengths(c, &m, &in[j], c.fieldOf[j]); err != nil {
				return m, err
			}
		}
	}
	for j := range in {
		if !in[j].hasLengths {
			if err := n.checkSize(c, &m, &in[j], c.fieldOf[j]); err != nil {
				return m, err
			}
		}
	}
	return m, n.deriveLengths(c, &m)
}

// startsFor returns room for the starts of an axis, of which the first is 0.
func (c *caller[T]) startsFor(axis graph.Axis, rows int) []int {
	c.call.Starts[axis] = append(slices.Grow(c.call.Starts[axis][:0], rows+1), 0)[:rows+1]
	return c.call.Starts[axis]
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
	if len(lengths) != m.rows {
		c.shared[input] = 1
	}
	other := c.lengthsFrom[axis]
	if other == nil {
		c.lengthsFrom[axis] = port
		c.startsFor(axis, m.rows)
	}
	starts, left := c.call.Starts[axis], d.length
	for row := 0; row < m.sound(); row++ {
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
		case other != nil && steps != c.length(axis, row):
			m.fail(row, port.Name, steps, fmt.Sprintf("differs from the %d steps that %q has along axis %q", c.length(axis, row), other.Name, port.Axis))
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
func (n *Network[T]) checkSize(c *caller[T], m *measure, d *Data, input int) error {
	port := &n.graph.Inputs[input]
	axis := n.graph.Nodes[port.Node].Domain.Inner
	from := c.lengthsFrom[axis]
	if axis != 0 && from == nil {
		return fmt.Errorf("input %q has the open axis %q: say with WithLengths how many steps each row has", port.Name, port.Axis)
	}
	mayShare := axis == 0 || c.shared[n.inputIndex[from.Name]] != 0
	switch have, want := float64(d.length), n.elements(c, port, m.sound()); {
	case have == want && m.fault == nil:
	case mayShare && (m.rows == 0 && axis != 0 || (axis == 0 || m.sound() > 0) && have == n.elements(c, port, 1)):
		c.shared[input] = 1
	case m.fault == nil:
		return fmt.Errorf("input %q has %d elements, but these %d rows need %.0f", port.Name, d.length, m.rows, want)
	case have < want:
		return PublishRowError(m.fault)
	}
	return nil
}

// deriveLengths sets the starts of the axes that are not given, and checks the limits of all.
func (n *Network[T]) deriveLengths(c *caller[T], m *measure) error {
	for _, axis := range n.axes {
		info := n.graph.Axis(axis)
		switch {
		case !info.Given:
			c.startsFor(axis, m.rows)
		case c.lengthsFrom[axis] == nil:
			return fmt.Errorf("input %q is missing", n.inputAlong(axis))
		}
		starts := c.call.Starts[axis]
		for row := 0; row < m.sound(); row++ {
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
	return nil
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

// measured calls do with the lengths that some inputs lead to.
func (n *Network[T]) measured(in []Data, do func(c *caller[T], rows int)) error {
	c := n.caller()
	defer n.release(c, n.weights.Load())
	m, err := n.measure(c, in)
	switch {
	case err != nil:
		return err
	case m.fault != nil:
		return PublishRowError(m.fault)
	}
	do(c, m.rows)
	return nil
}

// OutputSize returns the number of elements that an output has for some inputs.
func (n *Network[T]) OutputSize(output string, in []Data) (int, error) {
	if err := n.Check(); err != nil {
		return 0, err
	}
	i, known := n.outputIndex[output]
	if !known {
		return 0, fmt.Errorf("there is no output %q: the outputs are %s", output, graph.Names(n.graph.Outputs))
	}
	var size float64
	err := n.measured(in, func(c *caller[T], rows int) { size = n.elements(c, &n.graph.Outputs[i], rows) })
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
	a := n.graph.AxisNamed(axis)
	if !slices.Contains(n.axes, a) {
		return lengths, fmt.Errorf("no output depends on an axis %q", axis)
	}
	err := n.measured(in, func(c *caller[T], rows int) {
		for row := range rows {
			lengths = append(lengths, c.length(a, row))
		}
	})
	return lengths, err
}
