package network

import (
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/plan"
)

func (n *Network[T]) indexWeights() {
	n.starts = make([]int, len(n.graph.Parameters))
	for i := range n.graph.Parameters {
		if p := &n.graph.Parameters[i]; isWeight(p) {
			n.starts[i], n.numWeights = n.numWeights, n.numWeights+p.Size()
		} else {
			n.starts[i] = -1
		}
	}
}

func isWeight[T dot.Float](p *graph.Parameter[T]) bool {
	return p.Type == graph.Float && p.Role != graph.Literal
}

// Weights returns a copy of all the parameters that are weights, in order.
func (n *Network[T]) Weights() ([]T, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	flat := make([]T, n.numWeights)
	for i, p := range n.program.Unpack(n.weights.Load()) {
		if isWeight(&p) {
			kernel.CopyLong(flat[n.starts[i]:][:p.Size()], p.Numbers())
		}
	}
	return flat, nil
}

// SetWeights packs a copy of flat, and then swaps it in for all calls that begin later.
func (n *Network[T]) SetWeights(flat []T) error {
	if err := n.Check(); err != nil {
		return err
	}
	if len(flat) != n.numWeights {
		return fmt.Errorf("got %d weights and biases, but the layers have %d", len(flat), n.numWeights)
	}
	weights, err := n.program.Repack(n.weights.Load(), flat, n.starts)
	if err == nil {
		n.swapWeights(weights)
	}
	return err
}

func (n *Network[T]) swapWeights(weights *plan.Weights[T]) {
	n.weights.Store(weights)
	n.forgetOldWeights()
}
