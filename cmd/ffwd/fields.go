package main

import (
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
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

// outputNames are the classes of a classifier, and else those of the outputs.
func outputNames(signature forward.Signature) []string {
	names := table.ColumnNames("output_", signature.Outputs)
	if len(signature.Classes) == len(names) {
		for i, class := range signature.Classes {
			names[i] = cli.Printable(class)
		}
	}
	return names
}

func structure[T dot.Float](model *forward.Network[T]) *graph.Graph[T] {
	return (*network.Network[T])(model).Structure()
}

// inputOptions describes a table of a model's inputs, with some columns to keep as text.
func inputOptions[T dot.Float](flags tableFlags, model *forward.Network[T], keep ...string) table.Options {
	opts := flags.options()
	opts.Fields, opts.Keep = model.Signature().Inputs, keep
	opts.Names = table.ColumnNames("input_", opts.Fields)
	opts.BareNames = table.ColumnNames("", opts.Fields)
	opts.Categories = category.Vocabularies(structure(model))
	return opts
}

// jsonKeys are the names of the outputs, except for one that would hide a classifier's label.
func jsonKeys(signature forward.Signature) (keys []string) {
	for _, field := range signature.Outputs {
		if field.Name == labelColumn && signature.Classes != nil {
			field.Name += "_scores"
		}
		keys = append(keys, field.Name)
	}
	return keys
}

func firstOpen(fields []forward.Field) (forward.Field, bool) {
	if i := slices.IndexFunc(fields, func(f forward.Field) bool { return f.Axis != "" }); i >= 0 {
		return fields[i], true
	}
	return forward.Field{}, false
}

// checkFlat refuses fields that a table or an array cannot hold.
func checkFlat(fields []forward.Field) error {
	if field, ok := firstOpen(fields); ok {
		return cli.Usagef("%q has the open axis %q, so its rows differ in length: use JSON Lines, or fix the length of the input with --length INPUT=STEPS", field.Name, field.Axis)
	}
	return nil
}
