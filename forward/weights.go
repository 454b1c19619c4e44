package forward

import "errors"

var errNotAStack = errors.New("the network is not a plain stack of dense layers")

// Layers returns a copy of the layers of a plain stack, and an error for any
// other graph. They hold the numbers that the network computes with: a
// subnormal weight has become zero, and a bias of -0 has become +0.
func (n *Network[T]) Layers() ([]Layer[T], error) {
	p := n.plan.Load()
	if p.stack == nil {
		return nil, errNotAStack
	}
	var layers []Layer[T]
	for i, dense := range p.denseLayers() {
		shape := p.stack[i]
		weights, bias := make([]T, shape.in*shape.out), append([]T(nil), p.packed[i][1]...)
		dense.Unpack(weights, p.packed[i][0], false)
		if !shape.hasBias {
			bias = nil
		}
		layers = append(layers, Layer[T]{In: shape.in, Out: shape.out, Weights: weights, Bias: bias, Activation: shape.activation})
	}
	return layers, nil
}

// Weights returns the numbers of [Network.Layers] in one slice: layer by layer,
// the weights and then the bias, if there is one. That is the order of
// PyTorch's parameters_to_vector.
func (n *Network[T]) Weights() ([]T, error) {
	layers, err := n.Layers()
	var flat []T
	for _, l := range layers {
		flat = append(append(flat, l.Weights...), l.Bias...)
	}
	return flat, err
}

// SetWeights replaces the numbers of a plain stack with a copy of flat, which
// is in the order of [Network.Weights]. A call of Run that is under way sees
// all the old numbers or all the new. After an error nothing has changed.
func (n *Network[T]) SetWeights(flat []T) error {
	shapes := n.plan.Load().stack
	if shapes == nil {
		return errNotAStack
	}
	layers, err := cutFlat(shapes, flat)
	if err != nil {
		return err
	}
	g, out := stack(layers)
	if g.err != nil {
		return g.err
	}
	n.plan.Store(g.plan(out, n.path))
	return nil
}
