package main

import (
	"errors"

	"github.com/advancedclimatesystems/gonnx"
	"github.com/advancedclimatesystems/gonnx/ops"
	gorgonia "gorgonia.org/tensor"
)

const gonnxOpset = 13 // the only one it reads

func enterGonnx(h *heat) (entry, error) {
	file, err := h.file(h.write, dialect{opset: gonnxOpset})
	if err != nil {
		return entry{}, err
	}
	m, err := gonnx.NewModelFromBytes(file)
	if err != nil {
		return entry{}, err
	}
	batches := converted(h.batches, func(batch []tensor) gonnx.Tensors {
		return gonnx.Tensors{inputName: gorgonia.New(gorgonia.WithShape(h.rows, batch[0].width), gorgonia.WithBacking(batch[0].floats))}
	})
	if _, err := m.Run(batches[0]); errors.Is(err, ops.ErrUnsupportedOperator) {
		return entry{}, errCannotRun
	}
	results := h.results(h.rows)
	return confined(newEntry(results, rotation(batches, func(in gonnx.Tensors) error {
		outputs, err := m.Run(in)
		if err == nil {
			results[0].floats = outputs[outputName].(*gorgonia.Dense).Float32s()
		}
		return err
	}))), nil
}
