package graph

import "github.com/fastforward/fastforward/internal/kernel"

// A Kind is what a node does. The method of [Builder] that makes each defines it.
type Kind uint8

// The kinds, with the fields of [Node] that they use.
const (
	Input       Kind = iota //
	Constant                // Parameter
	Dense                   // Parameter, Bias, Transposed, Quantization, Scaling
	Apply                   // Activation, Group
	Standardize             // Group, Epsilon
	Combine                 // Operator
	Select                  //
	Reduce                  // Reduction, Group, Stride
	Gather                  // Spans
	Convert                 //
	Lookup                  // Parameter
	Encode                  // Parameter, Strict
	MatMul                  // Product
	TopK                    // Group, K
	Pick                    // Group
	Scatter                 // Group, Operator, Accumulate
	KeepWinner              //

	// These work along an axis: they read other steps than their own, or have another domain than their operands.
	Positions    //
	Spread       // AsOuter
	ReduceSteps  // Reduction
	RunningSum   //
	TakeSteps    //
	JoinSteps    //
	Window       // Sliding
	Regroup      // Group, which here is [Field.Runs]; see [Builder.AsSteps] and [Builder.AsRow]
	Scores       // Group, the size of a head
	SoftmaxSteps //
	Mix          // Group, the size of a head
	State        //
	Recur        // Reverse

	// Kinds counts the kinds above, which are all that a network's graph holds.
	Kinds
)

// These kinds exist only between fuse.Steps and the plan.
const (
	// Affine is (x + shift) × scale + offset, then Activation. Its operands
	// are x and the constants that Terms describes.
	Affine = Kinds + iota
	// Search is a Dense and the TopK of its outputs, with the fields of both.
	Search
	// LSTMCell is the state that follows its first operand, given the outputs of the cell's two layers.
	LSTMCell
)

// IsAlongAxis reports whether a kind works along an axis. The others compute
// each of their rows from the same row of their operands, whatever the domain.
func (k Kind) IsAlongAxis() bool { return k >= Positions && k < Kinds }

// None stands for a parameter that a node lacks.
const None = -1

// A Node computes one value: a row of Width elements for each row of its domain.
type Node struct {
	Kind     Kind
	Type     Type
	Domain   Domain
	Width    int
	Operands []int  // indices of nodes
	Name     string // of the node in the model's file that it comes from, if any

	Parameter, Bias int // indices of parameters; a layer's Bias may be None

	Transposed   bool                // the matrix of a layer is In×Out
	Quantization Quantization        // of a layer that chooses its own scales
	Scaling      *kernel.FileScaling // of a layer whose file has chosen them

	Activation Activation // after fuse.Steps, also that of a layer
	Operator   Operator
	Reduction  Reduction
	Group      int // it works on each Group neighbouring elements by themselves
	Stride     int // the distance between the elements that it reduces
	K          int
	Epsilon    float64
	Strict     bool // an unknown category fails the row
	Accumulate bool // updates are combined by Operator, not written over
	AsOuter    bool // the operand's steps become the outer ones of the pairs
	Reverse    bool // the last step comes first
	Sliding    *Sliding
	Product    Product
	Spans      [][]kernel.Span // for each operand, what is copied from it; Repeat is always 1
	Terms      []Term
	Cell       *kernel.LSTMCell
	Stored     StoredStates // of a Recur, after fuse.Steps
}

// StoredStates says how much of its states a [Recur] stores.
type StoredStates struct {
	From     int  // the first of Width elements
	OnlyLast bool // nothing reads the other steps
}

// A Product is the shape of a [MatMul]: M×K times K×N, or times the transpose of N×K.
type Product struct {
	M, K, N    int
	Transposed bool
}

// A Term says what a constant operand of an [Affine] node is for.
type Term struct {
	Slot    int // Shift, Scale or Offset
	Negated bool
}

// The slots of an [Affine] node.
const (
	Shift = iota
	Scale
	Offset
)

// Quantization is the integer arithmetic of a layer. The zero value is none.
type Quantization = kernel.Quantization

// IsInteger reports whether a layer computes with integers.
func (n *Node) IsInteger() bool { return n.Quantization != 0 || n.Scaling != nil }

// Parameters returns pointers to the indices of the parameters that n reads.
func (n *Node) Parameters() []*int {
	switch {
	case (n.Kind == Dense || n.Kind == Search) && n.Bias != None:
		return []*int{&n.Parameter, &n.Bias}
	case n.Kind == Dense || n.Kind == Search || n.Kind == Constant || n.Kind == Lookup || n.Kind == Encode:
		return []*int{&n.Parameter}
	}
	return nil
}

// LayerShape returns the inputs and outputs of the matrix of a layer.
func (g *Graph[T]) LayerShape(n *Node) (in, out int) {
	p := &g.Parameters[n.Parameter]
	if n.Transposed {
		return p.Rows, p.Columns
	}
	return p.Columns, p.Rows
}
