package forward

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// A Type is what the elements of a field or a value are.
type Type uint8

// The types.
const (
	Float Type = iota // the type that the network computes in
	Int               // int64
	Bool              // in a row of floats, and within a [Graph], 1 or 0
	Text              // string
)

// String returns "float", "int", "bool" or "text".
func (t Type) String() string { return graph.Type(t).String() }

// A Field is a named input or output.
type Field struct {
	Name          string
	Offset, Width int // where it lies in a row of [Network.Run]
	Type          Type
	// FillsGaps is set on an input that the network tests for missing values:
	// NaN in a Float input, and "" in a Text one. The other types have none.
	FillsGaps bool

	// Axis names the field's open axis, if it has one: each row then has its own number
	// of steps, each of Width elements, and Offset means nothing. An output with an
	// InnerAxis too has Width elements for each pair of a step of Axis and one of that.
	Axis, InnerAxis string
	// Runs is the number of elements that stand before the axis in the model's file.
	// A row is [Runs][steps][Width/Runs], so sound of shape [batch, 2, samples] has a
	// Width of 2 and 2 Runs, and vectors of shape [batch, tokens, 384] have 1.
	Runs int
}

// A Signature describes what a network takes and gives. One that was built from
// layers, or by [NewGraph] and [Graph.Build], has the fields "input" and "output".
type Signature struct {
	Inputs, Outputs []Field
	// Classes names each of a classifier's scores. It is nil for any other network.
	Classes []string
	// Multilabel is set for a classifier that decides on each class separately.
	Multilabel bool
}

// Signature returns a description of the network's fields.
func (n *Network[T]) Signature() Signature {
	g := n.inner().Structure()
	return Signature{fieldsOf(g.Inputs), fieldsOf(g.Outputs), slices.Clone(g.Classifier.Classes), g.Classifier.Multilabel}
}

func fieldOf(p graph.Port) Field {
	return Field{p.Name, p.Offset, p.Width, Type(p.Type), p.FillsGaps, p.Axis, p.InnerAxis, p.Runs}
}

func fieldsOf(ports []graph.Port) (fields []Field) {
	for _, p := range ports {
		fields = append(fields, fieldOf(p))
	}
	return fields
}

// ScoreField returns the output that has a classifier's scores, one for each class.
func (n *Network[T]) ScoreField() (f Field, isClassifier bool) {
	g := n.inner().Structure()
	if g.Classifier.Classes == nil {
		return Field{}, false
	}
	return fieldOf(g.Outputs[g.Classifier.Output]), true
}

// Label returns the class that a classifier predicts, given one row of Run's
// output: that of the highest score, or the first of several. For a multilabel
// classifier it is a 0 or 1 per class, with spaces between.
//
// It returns "" if a score is NaN or the network is no classifier, and panics
// if outputRow is not one row long.
func (n *Network[T]) Label(outputRow []T) string {
	if len(outputRow) != n.Outputs() {
		panic(fmt.Sprintf("forward: Label needs one row of %d values, not %d", n.Outputs(), len(outputRow)))
	}
	scores, _ := n.ScoreField()
	return n.LabelOf(outputRow[scores.Offset:][:scores.Width])
}

// LabelOf is [Network.Label] for one row of the [Network.ScoreField] alone.
func (n *Network[T]) LabelOf(scores []T) string {
	c := &n.inner().Structure().Classifier
	switch {
	case c.Classes == nil:
		return ""
	case len(scores) != len(c.Classes):
		panic(fmt.Sprintf("forward: LabelOf needs %d scores, not %d", len(c.Classes), len(scores)))
	}
	return network.Label(c, scores)
}

// Data is a slice under the name of a field, for [Network.RunFields]. Make one
// with [Floats], [Ints], [Bools] or [Strings], which neither copy nor allocate.
type Data opaqueData

// WithLengths returns d for an input with an open axis: row r has lengths[r] steps, and the
// rows lie one after another without padding. One length serves for an input that all rows
// share. Of several inputs with one axis, only one needs lengths. They are not copied.
func (d Data) WithLengths(lengths []int) Data { return Data(network.Data(d).WithLengths(lengths)) }

// Floats names a slice of the type that the network computes in.
func Floats[T dot.Float](name string, values []T) Data {
	return Data(network.NewData(name, graph.Float, values))
}

// Ints names a slice of integers. As an output it cannot hold NaN: where a
// float output would be NaN, the call gives a [*RowError].
func Ints(name string, values []int64) Data { return Data(network.NewData(name, graph.Int, values)) }

// Bools names a slice of truth values.
func Bools(name string, values []bool) Data { return Data(network.NewData(name, graph.Bool, values)) }

// Strings names a slice of text.
func Strings(name string, values []string) Data {
	return Data(network.NewData(name, graph.Text, values))
}
