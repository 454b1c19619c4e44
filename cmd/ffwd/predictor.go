package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

// Results are what a model gives for a batch of rows.
type results[T dot.Float] struct {
	count    int
	fields   []batch.Values[T]
	labels   []string        // nil unless the model is a classifier or a tagger
	entities [][]text.Entity // of a tagger, which has no fields
}

// A predictor runs a model on one batch after another. Its results last until the next call.
// With an error, they are those of the rows before the faulty one.
type predictor[T dot.Float] func(in *rows[T]) (results[T], error)

func newPredictor[T dot.Float](model *forward.Network[T]) predictor[T] {
	out := batch.NewOutputs(model)
	scores, isClassifier := model.ScoreField()
	var labels []string
	return func(in *rows[T]) (results[T], error) {
		err := runUntilFault(model, out, in)
		if labels = labels[:0]; isClassifier {
			for row := range slices.Chunk(out.Field(scores).Floats, scores.Width) {
				labels = append(labels, model.LabelOf(row))
			}
		}
		return results[T]{count: out.Count, fields: out.Fields, labels: labels}, err
	}
}

// runUntilFault cuts both in and out before the first row that the model refuses.
func runUntilFault[T dot.Float](model *forward.Network[T], out *batch.Rows[T], in *rows[T]) error {
	err := out.Run(model, in.Rows)
	if fault, ok := errors.AsType[*forward.RowError](err); ok {
		err = in.locate(err)
		in.Resize(fault.Row)
		return cmp.Or(runUntilFault(model, out, in), err)
	} else if err != nil {
		out.Resize(0)
	}
	return err
}

// batchRows is enough rows to run at full speed. It is also few enough to take
// little memory however wide the model, and for threads to share a slow one.
// With open axes, it counts steps.
func batchRows[T dot.Float](model *forward.Network[T]) int {
	const most, maxValues, maxFLOPs = 4096, 1 << 19, 1 << 28
	fewestAtFullSpeed := 64
	if _, isOpen := firstOpen(model.Signature().Inputs); isOpen {
		fewestAtFullSpeed = 512
	}
	flops := int64(1)
	for _, step := range model.Operations() {
		flops += int64(step.FLOPs)
	}
	return max(1, min(most, maxValues/(model.Inputs()+model.Outputs()), max(fewestAtFullSpeed, int(maxFLOPs/flops))))
}
