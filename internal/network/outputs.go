package network

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/plan"
)

// CountRows returns the number of rows in some inputs, of which any may be shared.
func CountRows[T dot.Float](n *Network[T], in []Data) (rows int) {
	for _, d := range in {
		if i, known := n.inputIndex[d.name]; known && n.graph.Inputs[i].Axis == "" {
			rows = max(rows, d.length/n.graph.Inputs[i].Width)
		}
		rows = max(rows, d.rows)
	}
	return rows
}

// NewOutputs returns room for the results of some rows, each output in the type that it is computed in.
func NewOutputs[T dot.Float](n *Network[T], in []Data, rows int) (data []Data, err error) {
	for _, out := range n.graph.Outputs {
		size := rows * out.Width
		if out.Axis != "" {
			if size, err = n.OutputSize(out.Name, in); err != nil {
				return nil, err
			}
		}
		switch kind := n.graph.Nodes[out.Node].Type; kind {
		case graph.Float:
			data = append(data, NewData(out.Name, kind, make([]T, size)))
		case graph.Int:
			data = append(data, NewData(out.Name, kind, make([]int64, size)))
		default:
			data = append(data, NewData(out.Name, kind, make([]string, size)))
		}
	}
	return data, nil
}

// RowSizes returns how many times each row of some inputs has what an [Operation] or a field
// with these axes has once: 1 without an axis, and else its steps or its pairs of steps.
func RowSizes[T dot.Float](n *Network[T], in []Data, rows int, axes ...string) ([]int, error) {
	sizes := slices.Repeat([]int{1}, rows)
	for _, axis := range axes {
		if axis == "" {
			continue
		}
		if steps, isFixed := n.graph.FixedLength(n.graph.AxisNamed(axis)); isFixed {
			for r := range sizes {
				sizes[r] *= steps
			}
			continue
		}
		lengths, err := n.AppendLengths(nil, axis, in)
		if err != nil {
			return nil, err
		}
		for r := range sizes {
			sizes[r] *= lengths[r]
		}
	}
	return sizes, nil
}

// OperationsSharing is [plan.Program.OperationsSharing].
func OperationsSharing[T dot.Float](n *Network[T], shared []string) (each, once []plan.Operation) {
	return n.program.OperationsSharing(shared)
}
