package main

import (
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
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
	l.Addf("\n%s\tOffset\tWidth\tType", title)
	for _, field := range fields {
		holds := field.Type.String()
		if field.FillsGaps {
			holds += ", may be missing"
		}
		l.Addf("%s\t%d\t%d\t%s", cli.Printable(field.Name), field.Offset, field.Width, holds)
	}
}

func listSteps[T dot.Float](l *cli.Listing, model *forward.Network[T]) {
	l.Addf("\nStep\tIn\tOut\tParameters\tFLOPs per row")
	var parameters, flops int64
	for _, step := range model.Operations() {
		l.Addf("%s\t%d\t%d\t%d\t%d", step.Name, step.In, step.Out, step.Parameters, step.FLOPs)
		flops += int64(step.FLOPs)
	}
	for _, p := range structure(model).Parameters { // each once, however many steps read it
		parameters += int64(p.Size())
	}
	l.Addf("total\t\t\t%d\t%d", parameters, flops)
}
