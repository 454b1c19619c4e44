package onnx

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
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
	// A classifier's label is not among them: see [forward.Network.Label].
	InputFields, OutputFields []Field
	// Classes names each of a classifier's probabilities. It is nil for any other model.
	Classes []string
	// Multilabel is set for a classifier that decides on each class separately.
	Multilabel bool
}

// A Field is the part of a row that belongs to one named input or output.
type Field = forward.Field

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

func newInfo[T dot.Float](g *graph.Graph[T], precision Precision, src *source) Info {
	fields := func(ports []graph.Port) (list []Field) {
		for _, p := range ports {
			list = append(list, Field{
				Name: p.Name, Offset: p.Offset, Width: p.Width, Type: forward.Type(p.Type), FillsGaps: p.FillsGaps,
				Axis: p.Axis, InnerAxis: p.InnerAxis, Runs: p.Runs,
			})
		}
		return list
	}
	return Info{
		Precision: precision, Opset: int(src.Opsets[""]), InputFields: fields(g.Inputs), OutputFields: fields(g.Outputs),
		Classes: slices.Clone(g.Classifier.Classes), Multilabel: g.Classifier.Multilabel,
	}
}

// IsClassifier reports whether the model has classes, and so labels.
func (i Info) IsClassifier() bool { return i.Classes != nil }
