package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/table"
)

// labelColumn heads a classifier's predictions.
const labelColumn = "label"

func rowWidth(fields []forward.Field) int {
	last := fields[len(fields)-1]
	return last.Offset + last.Width
}

func firstOfType(fields []forward.Field, t forward.Type) (forward.Field, bool) {
	if i := slices.IndexFunc(fields, func(f forward.Field) bool { return f.Type == t }); i >= 0 {
		return fields[i], true
	}
	return forward.Field{}, false
}

// columnNames gives a name to each value in a row of fields. Exporters number
// the fields that have no name, and those get the prefix so as not to look like data.
func columnNames(prefix string, fields []forward.Field) []string {
	var names []string
	for _, field := range fields {
		name := printable(field.Name)
		if !strings.ContainsFunc(name, unicode.IsLetter) {
			name = prefix + name
		}
		if field.Width == 1 {
			names = append(names, name)
			continue
		}
		for i := range field.Width {
			names = append(names, fmt.Sprintf("%s_%d", name, i))
		}
	}
	return names
}

// outputNames are the classes of a classifier, and else those of the outputs.
func outputNames(signature forward.Signature) []string {
	names := columnNames("output_", signature.Outputs)
	if len(signature.Classes) == len(names) {
		for i, class := range signature.Classes {
			names[i] = printable(class)
		}
	}
	return names
}

func structure[T dot.Float](model *forward.Network[T]) *graph.Graph[T] {
	return (*network.Network[T])(model).Structure()
}

// newOutputs takes as floats the integers that a model computes as floats,
// such as the position of the best score, so that a row with NaN can give NaN.
func newOutputs[T dot.Float](model *forward.Network[T]) *table.Rows[T] {
	g, out := structure(model), table.NewRows[T](model.Signature().Outputs, 0)
	for i, port := range g.Outputs {
		if port.Type != forward.Float && g.Nodes[port.Node].Type == forward.Float {
			out.Fields[i].Type, out.Fields[i].Whole = forward.Float, true
		}
	}
	return out
}

// inputOptions describes a table of a model's inputs.
func inputOptions[T dot.Float](flags tableFlags, model *forward.Network[T]) table.Options {
	opts := flags.options()
	opts.Fields = model.Signature().Inputs
	opts.Names = columnNames("input_", opts.Fields)
	opts.BareNames = columnNames("", opts.Fields)
	opts.Categories = structure(model).Texts
	return opts
}
