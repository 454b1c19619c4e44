package main

import (
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

type inspectCommand struct {
	Model string `arg:"" help:"An ONNX or safetensors file."`

	modelFlags
}

func (*inspectCommand) Help() string {
	return `The steps are those that run, after fusion. A multiply-add counts as two FLOPs.

Examples:

	ffwd inspect model.onnx
	ffwd inspect model.safetensors --activations relu,softmax`
}

func (i *inspectCommand) Run(c *console) error {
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
	var l listing
	if runsIn := fmt.Sprintf("%T", T(0)); model.Precision.String() == runsIn {
		l.addf("Precision\t%v", model.Precision)
	} else {
		l.addf("Precision\t%v, run in %s", model.Precision, runsIn)
	}
	if model.IsClassifier() {
		l.addf("Classes\t%s", printable(strings.Join(model.Classes, ", ")))
	}
	listFields(&l, "Input", model.InputFields)
	listFields(&l, "Output", model.OutputFields)
	listSteps(&l, model.Operations())
	return l.print(c.stdout)
}

func listFields(l *listing, title string, fields []onnx.Field) {
	l.addf("\n%s\tOffset\tWidth", title)
	for _, field := range fields {
		l.addf("%s\t%d\t%d", printable(field.Name), field.Offset, field.Width)
	}
}

func listSteps(l *listing, steps []forward.Operation) {
	l.addf("\nStep\tIn\tOut\tParameters\tFLOPs per row")
	var parameters, flops int64
	for _, step := range steps {
		l.addf("%s\t%d\t%d\t%d\t%d", step.Name, step.In, step.Out, step.Parameters, step.FLOPs)
		parameters += int64(step.Parameters)
		flops += int64(step.FLOPs)
	}
	l.addf("total\t\t\t%d\t%d", parameters, flops)
}
