package graph

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
)

// CompareStructure returns an error that tells how next differs from g, if it
// does in more than its names for things and its roles. Both must be compact.
// Numbers count too, unless a network has taken them out of the graphs.
func CompareStructure[T dot.Float](g, next *Graph[T]) error {
	sameField := func(a, b Port) bool { return reflect.DeepEqual(a.Field, b.Field) }
	switch c, d := &g.Classifier, &next.Classifier; {
	case !slices.EqualFunc(g.Inputs, next.Inputs, sameField):
		return fmt.Errorf("its inputs are %s, not %s", describeFields(next.Inputs), describeFields(g.Inputs))
	case !slices.EqualFunc(g.Outputs, next.Outputs, sameField):
		return fmt.Errorf("its outputs are %s, not %s", describeFields(next.Outputs), describeFields(g.Outputs))
	case !reflect.DeepEqual(g.Axes, next.Axes):
		return errors.New("it has other open axes, or other limits on their lengths")
	case !slices.Equal(c.Classes, d.Classes):
		return errors.New("it has other classes")
	case !reflect.DeepEqual(c, d):
		return errors.New("it decides on its labels in another way")
	}
	// Parameters come first: other categories also change the widths of many nodes.
	for i := range min(len(g.Nodes), len(next.Nodes)) {
		if n, m := &g.Nodes[i], &next.Nodes[i]; n.Kind == m.Kind {
			if err := compareParameters(g, next, n, m); err != nil {
				return err
			}
		}
	}
	for i := range min(len(g.Nodes), len(next.Nodes)) {
		if err := compareNodes(g.Nodes[i], next.Nodes[i]); err != nil {
			return err
		}
	}
	sameNode := func(a, b Port) bool { return a.Node == b.Node }
	if len(g.Nodes) != len(next.Nodes) || !slices.EqualFunc(slices.Concat(g.Inputs, g.Outputs), slices.Concat(next.Inputs, next.Outputs), sameNode) {
		return errOtherOperations
	}
	return nil
}

var errOtherOperations = errors.New("it has other operations")

func describeFields(ports []Port) string {
	fields := make([]string, len(ports))
	for i, p := range ports {
		fields[i] = fmt.Sprintf("%.80q (%d %v)", p.Name, p.Width, p.Type)
	}
	return strings.Join(fields, ", ")
}

func compareNodes(n, m Node) error {
	switch n.Name = m.Name; {
	case n.Kind != m.Kind:
		return errOtherOperations
	case n.Quantization != m.Quantization:
		return fmt.Errorf("a layer's quantization is %v, not %v", m.Quantization, n.Quantization)
	case !reflect.DeepEqual(n.Scaling, m.Scaling):
		return errors.New("a layer scales its inputs to integers in another way")
	case n.Activation != m.Activation:
		return fmt.Errorf("an activation is %v, not %v", m.Activation, n.Activation)
	case !reflect.DeepEqual(n, m):
		return errOtherOperations
	}
	return nil
}

func compareParameters[T dot.Float](g, next *Graph[T], n, m *Node) error {
	ours, theirs := n.Parameters(), m.Parameters()
	for i := range min(len(ours), len(theirs)) {
		p, q := &g.Parameters[*ours[i]], &next.Parameters[*theirs[i]]
		sameShape := p.Type == q.Type && p.Rows == q.Rows && p.Columns == q.Columns
		what := "a constant"
		if q.Name != "" {
			what = fmt.Sprintf("tensor %.80q", q.Name)
		}
		switch {
		case sameShape && sameElements(g, next, p, q):
		case n.Kind == Encode || p.Type == Text:
			return errors.New("it has other categories")
		case !sameShape:
			return fmt.Errorf("%s is %d×%d, not %d×%d", what, q.Rows, q.Columns, p.Rows, p.Columns)
		default:
			return fmt.Errorf("%s, which is not a weight, has other values", what)
		}
	}
	return nil
}

func sameElements[T dot.Float](g, next *Graph[T], p, q *Parameter[T]) bool {
	if p.Type == Text {
		return slices.EqualFunc(p.Ints, q.Ints, func(i, j int64) bool { return g.Texts[i] == next.Texts[j] })
	}
	return slices.Equal(p.Ints, q.Ints) && slices.Compare(p.Floats, q.Floats) == 0 // to Compare, NaN equals NaN
}
