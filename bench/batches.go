package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/sample"
)

// Ids rotate through typedRows rows, so that a table is not read from the L1
// cache alone, or through fewer if those would hold more than typedValues values.
const typedRows, typedValues = 4096, 1 << 20

// sequenceRows is the most rows with open axes in a pool, where a row is many steps.
const sequenceRows = 256

// typedBatches returns batches of valid input for RunFields, with one row of the inputs that are shared.
// Rows with open axes make a single batch, so that every call does the same work.
func typedBatches[T dot.Float](net *forward.Network[T], rows int, shared []string) ([][]forward.Data, error) {
	inputs, count := net.Signature().Inputs, min(typedRows, max(typedValues/net.Inputs(), 1))
	if slices.ContainsFunc(inputs, func(f forward.Field) bool { return f.Axis != "" }) {
		count = min(rows, sequenceRows)
	}
	pool, err := sample.Rows(net, count, inputSeed)
	if err != nil {
		return nil, err
	}
	batch, batches := make([]sample.Row, rows), make([][]forward.Data, max(len(pool)/rows, 1))
	for b := range batches {
		for r := range batch {
			batch[r] = pool[(b*rows+r)%len(pool)]
		}
		batches[b] = sample.Data[T](inputs, batch)
		for i, once := range sample.Data[T](inputs, batch[:1]) {
			if slices.Contains(shared, inputs[i].Name) {
				batches[b][i] = once
			}
		}
	}
	return batches, nil
}

// sharedInputs returns the inputs to give once: those that were asked for, and those that the model's file declares so.
func sharedInputs[T dot.Float](g *graph.Graph[T], asked []string) (shared []string, err error) {
	for _, name := range asked {
		if _, known := graph.IndexByName(g.Inputs)[name]; !known {
			return nil, fmt.Errorf("there is no input %q to share: the inputs are %s", name, graph.Names(g.Inputs))
		}
	}
	for _, in := range g.Inputs {
		if in.Shared || slices.Contains(asked, in.Name) {
			shared = append(shared, in.Name)
		}
	}
	if len(shared) == len(g.Inputs) && len(asked) > 0 {
		return nil, errors.New("with every input shared there is only one row")
	}
	return shared, nil
}

// total returns the number of steps in a batch: its rows if axis is empty, or else the sum of their
// lengths along axis, each times its length along innerAxis if there is one.
func total[T dot.Float](net *forward.Network[T], in []forward.Data, rows int, axis, innerAxis string) (sum float64, err error) {
	sizes, err := (*network.Network[T])(net).AppendRowSizes(nil, axis, innerAxis, network.AsData(in))
	for r := 0; r < rows && err == nil; r++ {
		sum += float64(sizes[r%len(sizes)]) // there is one size if all inputs are shared
	}
	return sum, err
}

func outputSizes[T dot.Float](net *forward.Network[T], in []forward.Data, rows int) (sizes []int, err error) {
	for _, f := range net.Signature().Outputs {
		count, err := total(net, in, rows, f.Axis, f.InnerAxis)
		if count *= float64(f.Width); err != nil || count > maxBatchValues {
			return nil, cmp.Or(err, fmt.Errorf("a batch of %d rows is too large for this network", rows))
		}
		sizes = append(sizes, int(count))
	}
	return sizes, nil
}

// callFLOPs returns the work of a call. That which depends only on shared inputs is done once.
func callFLOPs[T dot.Float](net *forward.Network[T], in []forward.Data, rows int, shared []string) (flops float64, err error) {
	each, once := network.OperationsSharing((*network.Network[T])(net), shared)
	for i, op := range slices.Concat(each, once) {
		count, err := total(net, in, rows, op.Axis, op.InnerAxis)
		if err != nil {
			return 0, err
		}
		if i >= len(each) {
			count /= float64(rows)
		}
		flops += float64(op.FLOPs) * count
	}
	return flops, nil
}
