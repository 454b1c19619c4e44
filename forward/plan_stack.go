package forward

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// stackOf returns the layers that lead from the input to the output, or nil
// if anything else is on the way.
func stackOf[T dot.Float](nodes []node[T], output int) []layerShape {
	var shapes []layerShape
	for n := nodes[output]; n.kind != inputNode; n = nodes[n.operands[0]] {
		if n.kind != denseNode {
			return nil
		}
		shapes = append(shapes, layerShape{n.matrix.In, n.matrix.Out, n.matrix.Bias != nil, n.activation})
	}
	slices.Reverse(shapes)
	return shapes
}

// asChain returns the one kernel that can run a plain stack of tiny layers, or nil.
func (p *plan[T]) asChain() *kernel.Chain[T] {
	if p.stack == nil {
		return nil
	}
	activations, softmax := make([]kernel.Function, len(p.stack)), false
	for i, l := range p.stack {
		_, onRows := l.activation.rowFunction()
		switch {
		case l.activation == Softmax && i == len(p.stack)-1:
			softmax = true
		case onRows:
			return nil
		default:
			activations[i] = kernel.Function(l.activation.kind)
		}
	}
	return p.kernels.NewChain(p.denseLayers(), activations, softmax)
}

func (p *plan[T]) denseLayers() (layers []*kernel.Dense[T]) {
	for _, s := range p.steps {
		if s.kind == denseStep {
			layers = append(layers, s.dense)
		}
	}
	return layers
}
