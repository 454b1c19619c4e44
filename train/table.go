package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// A field is an input of the backward pass, or what is wanted.
type field[T dot.Float] struct {
	graph.Field
	exact  bool // the network needs its integers as they are
	needed bool

	// The caller's rows start at first in source and lie stride apart, which is 0 for a shared row.
	source        forward.Data
	first, stride int
	axis          *inputAxis // if it has one, stride is that of its steps

	batch value[T]
	own   []T // the memory for a batch of floats that is not the caller's slice itself
}

// A table is a caller's rows, and a batch taken from them. What is wanted is its last field.
type table[T dot.Float] struct {
	fields []field[T]
	index  map[string]int
	axes   []*inputAxis
	rows   int
}

func newTable[T dot.Float](g *graph.Graph[T]) table[T] {
	t, uses := table[T]{index: map[string]int{}}, g.Uses()
	for i, in := range g.Inputs {
		t.fields = append(t.fields, field[T]{
			Field: in.Field, exact: g.Nodes[in.Node].Type == graph.Int, needed: uses[in.Node] > 0, batch: value[T]{name: in.Name, width: in.Width},
		})
		t.index[in.Name] = i
		if f := &t.fields[i]; in.Axis != "" {
			f.axis = t.axisNamed(in.Axis)
			f.axis.needed, f.batch.extent = slices.Contains(g.NeededAxes(), g.AxisNamed(in.Axis)), &f.axis.batch
		}
	}
	delete(t.index, t.want().Name)
	return t
}

func (t *table[T]) axisNamed(name string) *inputAxis {
	if i := slices.IndexFunc(t.axes, func(a *inputAxis) bool { return a.source.axis == name }); i >= 0 {
		return t.axes[i]
	}
	t.axes = append(t.axes, &inputAxis{source: extent{axis: name}})
	return t.axes[len(t.axes)-1]
}

func (t *table[T]) want() *field[T] { return &t.fields[len(t.fields)-1] }

func (t *table[T]) inputs() []field[T] { return t.fields[:len(t.fields)-1] }

// bindRows takes rows of floats, as [forward.Network.Run] does.
func (t *table[T]) bindRows(in, want []T) error {
	if t.axes != nil {
		return errors.New("the network has an open axis, which a row of floats cannot hold: use StepFields or FitFields")
	}
	width := t.want().Offset
	t.rows = len(in) / width
	if t.rows == 0 || len(in) != t.rows*width {
		return fmt.Errorf("the input has %d elements, which is not one or more rows of %d", len(in), width)
	}
	if need := int64(t.rows) * int64(t.want().Width); int64(len(want)) != need {
		return fmt.Errorf("want has %d elements, but %d rows of %d need %d", len(want), t.rows, t.want().Width, need)
	}
	for i := range t.inputs() {
		f := &t.fields[i]
		if f.needed && f.Type == graph.Text {
			return errors.New("the network has text inputs, which a row of floats cannot hold: use StepFields or FitFields")
		}
		f.bind(forward.Floats(f.Name, in), f.Offset, width)
	}
	t.want().bind(forward.Floats(t.want().Name, want), 0, t.want().Width)
	return nil
}

// bindFields takes slices by name, as [forward.Network.RunFields] does.
func (t *table[T]) bindFields(pass *network.Network[T], in []forward.Data, want []T) error {
	runs := len(want) / t.want().Width
	if runs == 0 || len(want) != runs*t.want().Width {
		return fmt.Errorf("want has %d elements, which is not one or more rows of %d", len(want), t.want().Width)
	}
	rows, err := t.measure(pass, in)
	if t.want().axis == nil {
		rows = runs
	}
	if err != nil {
		return err
	}
	if err := t.setRows(rows); err != nil {
		return err
	}
	if steps := t.want().runsIn(rows); steps != runs {
		return fmt.Errorf("want has %d elements, but needs %d for each of the %d steps", len(want), t.want().Width, steps)
	}
	for _, d := range in {
		if err := t.bindField(d); err != nil {
			return err
		}
	}
	for i := range t.inputs() {
		if f := &t.fields[i]; f.needed && f.source == (forward.Data{}) {
			return fmt.Errorf("input %q is missing", f.Name)
		}
	}
	t.want().bind(forward.Floats(t.want().Name, want), 0, t.want().Width)
	return nil
}

func (t *table[T]) bindField(d forward.Data) error {
	name, kind, length := network.Describe(d)
	i, known := t.index[name]
	switch f := &t.fields[i]; {
	case !known:
		return fmt.Errorf("there is no input %q", name)
	case f.source != forward.Data{}:
		return fmt.Errorf("input %q is given twice", name)
	case (kind == graph.Text) != (f.Type == graph.Text):
		return fmt.Errorf("input %q is of type %v, but its slice is of type %v", name, f.Type, kind)
	case f.axis != nil && !f.axis.needed:
		f.bind(d, 0, 0)
	case int64(length) != int64(f.runsIn(t.rows))*int64(f.Width) && length != f.runsIn(1)*f.Width:
		return fmt.Errorf("input %q has %d elements, but needs %d for each of the %d rows of want, or for one row that all share", name, length, f.Width, t.rows)
	case kind == graph.Float && length > 0 && network.Values[T](d, kind) == nil:
		return fmt.Errorf("input %q must be given as %T, in which the network computes", name, T(0))
	case int64(length) != int64(f.runsIn(t.rows))*int64(f.Width):
		f.bind(d, 0, 0)
	default:
		f.bind(d, 0, f.Width)
	}
	return nil
}

// runsIn returns how many runs of its width the field has in the caller's first rows.
func (f *field[T]) runsIn(rows int) int {
	if f.axis == nil {
		return rows
	}
	return f.axis.source.start(rows)
}

func (f *field[T]) bind(source forward.Data, first, stride int) {
	f.source, f.first, f.stride = source, first, stride
}

func (t *table[T]) isBound() bool { return t.want().source != forward.Data{} }

// release lets go of the caller's slices.
func (t *table[T]) release() {
	for i := range t.fields {
		f := &t.fields[i]
		f.bind(forward.Data{}, 0, 0)
		f.batch.floats = f.own
	}
}
