package main

import (
	"math"
	"runtime"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

// A toolbox is what a numerical library brings to a forward pass.
type toolbox interface {
	// dense sets the rows of y to those of x times the weights, plus the bias.
	dense(l *layer, y, x []float32)
	activate(f forward.Activation, y []float32, width int)
	// addAndNormalize adds x to the row y and applies the layer's LayerNorm.
	addAndNormalize(l *layer, y, x []float32)
}

// passEntry runs a forward pass made of tools, on blockRows rows at a time and
// without allocating.
func passEntry(h *heat, tools toolbox, blockRows int) entry {
	layers, rows, inputs, outputs := h.layers, h.rows, h.inputs[0].width, h.outputs[0].width
	blockRows = min(blockRows, rows)
	results := h.results(rows)
	out := results[0].floats
	values := make([][]float32, len(layers)+1) // values[i] goes into layer i
	for i := 1; i < len(layers); i++ {
		values[i] = bench.Aligned[float32](blockRows * layers[i].In)
	}
	batches := converted(h.batches, func(batch []tensor) []float32 { return batch[0].floats })
	return newEntry(results, rotation(batches, func(in []float32) error {
		for first := 0; first < rows; first += blockRows {
			values[0], values[len(layers)] = in[first*inputs:], out[first*outputs:]
			runBlock(tools, layers, values, min(blockRows, rows-first))
		}
		return nil
	}))
}

func runBlock(tools toolbox, layers []layer, values [][]float32, rows int) {
	for i := range layers {
		l := &layers[i]
		y := values[i+1][:rows*l.Out]
		tools.dense(l, y, values[i][:rows*l.In])
		tools.activate(l.Activation, y, l.Out)
		if l.closesBlock() {
			for at := 0; at < len(y); at += l.Out {
				tools.addAndNormalize(l, y[at:at+l.Out], values[i-1][at:at+l.Out])
			}
		}
	}
}

// confined holds e to one thread, where gonum's matrix product would take
// every core, and collects e's garbage before the next competitor's turn.
func confined(e entry) entry {
	var procs int
	e.Before = func() { procs = runtime.GOMAXPROCS(1) }
	e.After = func() {
		runtime.GOMAXPROCS(procs)
		runtime.GC()
	}
	return e
}

// inverseDeviation is the factor by which LayerNorm scales n centred values.
func inverseDeviation(sumOfSquares float32, n int) float32 {
	return float32(1 / math.Sqrt(float64(sumOfSquares)/float64(n)+normEpsilon))
}
