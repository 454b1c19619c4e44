package onnx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/lower"
)

// A Model is a network together with what its file says about it.
type Model[T dot.Float] struct {
	*forward.Network[T]
	Info
}

// Info describes a model's rows.
type Info struct {
	// Precision is the widest floating-point type in which the file computes.
	// The network itself computes in the type it was loaded as.
	Precision Precision
	// Opset is the version of the standard operators that the file declares.
	Opset int
	// InputFields and OutputFields place the file's inputs and outputs in a row.
	// A classifier's label is not among them: see [Model.Label].
	InputFields, OutputFields []Field
	// Classes names each of a classifier's probabilities. It is nil for any other model.
	Classes []string
	// Multilabel is set for a classifier that decides on each class separately.
	Multilabel bool

	scoreField int     // which of OutputFields has the probabilities
	threshold  float64 // above which a multilabel classifier says yes
}

// A Field is the part of a row that belongs to one named input or output.
type Field = lower.Field

// Precision is a floating-point type, which prints as a name such as "float32".
// It is the same type as safetensors.Precision.
type Precision = modelfile.Precision

// The precisions, narrowest first.
const (
	Float16  = modelfile.Float16
	BFloat16 = modelfile.BFloat16
	Float32  = modelfile.Float32
	Float64  = modelfile.Float64
)

// An UnsupportedError says why a valid model cannot be run. Its field Operators
// lists those that the package lacks, Reason names any other obstacle, and
// Selectable lists the outputs that can be had with [forward.WithOutputs].
type UnsupportedError = ir.UnsupportedError

func newInfo(i lower.Info) Info {
	return Info{i.Precision, i.Opset, i.InputFields, i.OutputFields, i.Classes, i.Multilabel, i.ScoreField, i.Threshold}
}

// IsClassifier reports whether the model has classes, and so labels.
func (i Info) IsClassifier() bool { return i.Classes != nil }

// Label returns the class that a classifier predicts, given one row of Run's
// output: that of the highest probability, or the first of several. For a
// multilabel classifier it is a 0 or 1 per class, with spaces between.
//
// It returns "" if a probability is NaN or the model is no classifier, and
// panics if outputRow is not one row long.
func (m *Model[T]) Label(outputRow []T) string {
	if len(outputRow) != m.Outputs() {
		panic(fmt.Sprintf("onnx: Label needs one row of %d values, not %d", m.Outputs(), len(outputRow)))
	}
	if !m.IsClassifier() {
		return ""
	}
	field := m.OutputFields[m.scoreField]
	scores := outputRow[field.Offset:][:field.Width]
	best := slices.Max(scores)
	switch {
	case math.IsNaN(float64(best)):
		return ""
	case !m.Multilabel:
		return m.Classes[slices.Index(scores, best)]
	}
	decisions := slices.Repeat([]string{"0"}, len(scores))
	for i, score := range scores {
		if float64(score) > m.threshold {
			decisions[i] = "1"
		}
	}
	return strings.Join(decisions, " ")
}
