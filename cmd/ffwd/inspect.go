package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/jsonl"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

type inspectCommand struct {
	Model string `arg:"" help:"An ONNX or safetensors file, or a text model's folder."`

	modelFlags
}

func (*inspectCommand) Help() string {
	return `The steps are those that run, after fusion. A multiply-add counts as two FLOPs, and the total counts shared parameters once.

Examples:

	ffwd inspect model.onnx
	ffwd inspect model.safetensors --activations relu,softmax`
}

func (i *inspectCommand) Run(c *console) error {
	if isFolder(i.Model) {
		return i.inspectText(c)
	}
	source, err := i.open(i.Model)
	if err != nil {
		return err
	}
	if source.isFloat64() {
		return inspect[float64](source, c)
	}
	return inspect[float32](source, c)
}

func inspect[T dot.Float](source modelSource, c *console) error {
	model, err := load[T](source)
	if err != nil {
		return err
	}
	var l cli.Listing
	if runsIn := fmt.Sprintf("%T", T(0)); source.precision.String() == runsIn {
		l.Addf("Precision\t%v", source.precision)
	} else {
		l.Addf("Precision\t%v, run in %s", source.precision, runsIn)
	}
	signature := model.Signature()
	if signature.Classes != nil {
		l.Addf("Classes\t%s", cli.Printable(strings.Join(signature.Classes, ", ")))
	}
	listFields(&l, "Input", signature.Inputs)
	listFields(&l, "Output", signature.Outputs)
	listSteps(&l, model)
	return l.Print(c.stdout)
}

func listFields(l *cli.Listing, title string, fields []forward.Field) {
	_, isOpen := firstOpen(fields)
	if isOpen {
		l.Addf("\n%s\tShape\tType", title)
	} else {
		l.Addf("\n%s\tOffset\tWidth\tType", title)
	}
	for _, field := range fields {
		holds := field.Type.String()
		if field.FillsGaps {
			holds += ", may be missing"
		}
		switch name := cli.Printable(field.Name); {
		case field.Axis != "":
			l.Addf("%s\t%s\t%s", name, cli.Printable(jsonl.Shape(field)), holds)
		case isOpen:
			l.Addf("%s\t[%d]\t%s", name, field.Width, holds)
		default:
			l.Addf("%s\t%d\t%d\t%s", name, field.Offset, field.Width, holds)
		}
	}
}

func listSteps[T dot.Float](l *cli.Listing, model *forward.Network[T]) {
	heading := "FLOPs per row"
	if slices.ContainsFunc(model.Operations(), func(op forward.Operation) bool { return op.Axis != "" }) {
		heading = "FLOPs per row, by its lengths"
	}
	l.Addf("\nStep\tIn\tOut\tParameters\t%s\tNode", heading)
	var parameters int64
	flops := map[string]int64{} // by what they are multiplied with
	for _, step := range model.Operations() {
		l.Addf("%s\t%d\t%d\t%d\t%d%s\t%s", step.Name, step.In, step.Out, step.Parameters, step.FLOPs, times(step), cli.Printable(step.Node))
		flops[times(step)] += int64(step.FLOPs)
	}
	for _, p := range structure(model).Parameters { // each once, however many steps read it
		parameters += int64(p.Size())
	}
	var terms []string
	for _, factors := range slices.Sorted(maps.Keys(flops)) {
		if flops[factors] > 0 {
			terms = append(terms, fmt.Sprint(flops[factors], factors))
		}
	}
	l.Addf("total\t\t\t%d\t%s", parameters, cmp.Or(strings.Join(terms, " + "), "0"))
}

// times spells the lengths that a step's FLOPs grow with, as in " × tokens".
func times(step forward.Operation) (factors string) {
	for _, axis := range []string{step.Axis, step.InnerAxis} {
		if axis != "" && step.FLOPs > 0 {
			factors += " × " + cli.Printable(axis)
		}
	}
	return factors
}
