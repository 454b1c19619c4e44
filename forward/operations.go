package forward

// An Operation describes one thing that a network does to each row.
type Operation struct {
	Name       string // such as "dense+relu", "dense_int8", "lookup" or "affine", which shifts and scales by constants
	In, Out    int    // the widths of its widest operand and of its result
	Parameters int    // the weights, biases and constants that it reads
	FLOPs      int    // a multiply-add counts as 2, and any activation as 1 for each element

	// With an Axis, the widths and the FLOPs are for each step of it. With both, they are for each pair of steps.
	Axis, InnerAxis string

	// Node names the node or the layer of the model's file that it comes from, if any.
	// For several that were fused it is the layer among them, or else the last.
	Node string
}

// Operations returns what the network does to a row, in order, after fusion.
func (n *Network[T]) Operations() (operations []Operation) {
	for _, op := range n.inner().Operations() {
		operations = append(operations, Operation(op))
	}
	return operations
}
