package forward

import (
	"errors"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// Layers returns a copy of the layers of a plain stack, and an error for any
// other graph. They hold the numbers that the network computes with: a
// subnormal weight has become zero, a bias of -0 has become +0, and the weights
// of a quantised layer are rounded.
func (n *Network[T]) Layers() ([]Layer[T], error) {
	if err := n.inner().Check(); err != nil {
		return nil, err
	}
	program, weights := n.inner().Packed()
	stack := program.Stack()
	if stack == nil {
		return nil, errors.New("the network is not a plain stack of dense layers")
	}
	parameters, layers := program.Unpack(weights), make([]Layer[T], len(stack))
	for i, node := range stack {
		l := &layers[i]
		l.In, l.Out = program.Graph.LayerShape(node)
		l.Weights, l.Activation = make([]T, l.In*l.Out), Activation(node.Activation)
		if matrix := parameters[node.Parameter].Numbers(); node.Transposed {
			graph.Transpose(l.Weights, matrix, l.In)
		} else {
			kernel.CopyLong(l.Weights, matrix)
		}
		if node.Bias != graph.None {
			l.Bias = slices.Clone(parameters[node.Bias].Floats)
		}
	}
	return layers, nil
}

// Weights returns a copy of the network's matrices, biases, tables and constants
// in one slice, each where the operations first read it. For a stack that is the
// order of [Network.Layers], and of PyTorch's parameters_to_vector: layer by
// layer, the weights and then the bias, if there is one.
//
// A matrix is Out×In, unless it is also read the other way round or as a table:
// then it is as its file stores it. What a file shares is there once. A constant
// that is added to a layer without a bias, or subtracted from it, becomes its bias.
// The numbers of a formula, such as GELU's, are not weights, and neither are the
// integers of a file that was quantised elsewhere.
func (n *Network[T]) Weights() ([]T, error) { return n.inner().Weights() }

// SetWeights replaces the weights with a copy of flat, which is in the order of
// [Network.Weights]. A quantised layer is quantised again. A call of Run that is
// under way sees all the old numbers or all the new. After an error nothing has changed.
//
// It can check only how many numbers there are, so it is for numbers that were
// derived from this network's own. To serve another network's, use [Network.Replace].
func (n *Network[T]) SetWeights(flat []T) error { return n.inner().SetWeights(flat) }

// Replace puts a retrained model in the place of one that is serving: from then
// on n gives the same results as next, bit for bit. Build or load next with the
// same options. Nothing is copied, and next can be dropped or used further.
//
// If the two differ in more than their weights, such as in their fields, classes,
// categories, shapes or arithmetic, the error says how, and nothing has changed.
// A call of Run that is under way sees all the old numbers or all the new.
func (n *Network[T]) Replace(next *Network[T]) error { return n.inner().Replace(next.inner()) }
