package forward

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// A Type is what the elements of a field or a value are. It prints as "float", "int", "bool" or "text".
type Type = graph.Type

// The types.
const (
	Float Type = graph.Float // the type that the network computes in
	Int   Type = graph.Int   // int64
	Bool  Type = graph.Bool  // in a row of floats, and within a [Graph], 1 or 0
	Text  Type = graph.Text
)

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

func fieldsOf(ports []graph.Port) (fields []Field) {
	for _, p := range ports {
		fields = append(fields, Field(p.Field))
	}
	return fields
}

// ScoreField returns the output that has a classifier's scores, one for each class.
func (n *Network[T]) ScoreField() (f Field, isClassifier bool) {
	g := n.inner().Structure()
	if g.Classifier.Classes == nil {
		return Field{}, false
	}
	return Field(g.Outputs[g.Classifier.Output].Field), true
}

// Label returns the class that a classifier predicts, given one row of Run's
// output: that of the highest score, or the first of several. For a multilabel
// classifier it is a 0 or 1 per class, with spaces between.
//
// It returns "" if a score is NaN or the network is no classifier, and panics
// if outputRow is not one row long.
func (n *Network[T]) Label(outputRow []T) string {
	return n.inner().Label(outputRow, n.inner().Structure().Classifier.Classes)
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
type Data = network.Data

// Floats names a slice of the type that the network computes in.
func Floats[T dot.Float](name string, values []T) Data { return network.NewData(name, Float, values) }

// Ints names a slice of integers. As an output it cannot hold NaN: where a
// float output would be NaN, the call gives a [*RowError].
func Ints(name string, values []int64) Data { return network.NewData(name, Int, values) }

// Bools names a slice of truth values.
func Bools(name string, values []bool) Data { return network.NewData(name, Bool, values) }

// Strings names a slice of text.
func Strings(name string, values []string) Data { return network.NewData(name, Text, values) }
