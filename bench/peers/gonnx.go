package main

import (
	"errors"

	"github.com/advancedclimatesystems/gonnx"
	"github.com/advancedclimatesystems/gonnx/ops"
	"gorgonia.org/tensor"

	"github.com/fastforward/fastforward/bench"
)

const gonnxOpset = 13 // the only one it reads

func enterGonnx(h *heat) (entry, error) {
	file, err := h.onnxFile(gonnxOpset)
	if err != nil {
		return entry{}, err
	}
	m, err := gonnx.NewModelFromBytes(file)
	if err != nil {
		return entry{}, err
	}
	feed := h.feed
	inputs := make([]gonnx.Tensors, feed.Len())
	for i := range inputs {
		inputs[i] = gonnx.Tensors{inputName: tensor.New(tensor.WithShape(feed.Rows(), h.inputs()), tensor.WithBacking(feed.Next()))}
	}
	if _, err := m.Run(inputs[0]); errors.Is(err, ops.ErrUnsupportedOperator) {
		return entry{}, errors.ErrUnsupported
	}
	e := entry{Out: bench.Aligned[float32](feed.Rows() * h.outputs())}
	next := 0
	e.Loop = func(n int) error {
		for i := range n {
			outputs, err := m.Run(inputs[next])
			if err != nil {
				return err
			}
			next = (next + 1) % len(inputs)
			if i == n-1 {
				copy(e.Out, outputs[outputName].(*tensor.Dense).Float32s())
			}
		}
		return nil
	}
	return confined(e), nil
}
