package forward

import (
	"math"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A plan is a graph turned into kernel calls on packed weights. It never changes.
type plan[T dot.Float] struct {
	kernels         *kernel.Set[T]
	steps           []step[T]
	chain           *kernel.Chain[T] // if not nil, does all the steps for a few rows
	constants       []T
	packed          [][2][]T
	inputs, outputs int
	scratchWidth    int   // elements of scratch for each row
	blockRows       int   // rows that go through all the steps together
	flops           int64 // for each row

	operations []Operation
	stack      []layerShape // nil unless the graph is a plain stack of layers
}

type stepKind uint8

const (
	denseStep     stepKind = iota // dense
	functionStep                  // function, a, b
	normalizeStep                 // rowFunction, group, a
	reduceStep                    // rowFunction, group, a
	combineStep                   // operator
	affineStep                    // relu
	copyStep                      // spans
)

// A step is one call of a kernel.
type step[T dot.Float] struct {
	kind        stepKind
	function    kernel.Function
	rowFunction kernel.RowFunction
	operator    kernel.Operator
	relu        bool
	a, b        T
	dense       *kernel.Dense[T]
	dst         place
	src         [3]place
	group       int
	spans       []span
}

// A planner turns nodes into steps, in order.
type planner[T dot.Float] struct {
	*plan[T]
	scratch[T]
}

func newPlan[T dot.Float](nodes []node[T], output int, kernels *kernel.Set[T]) *plan[T] {
	p := planner[T]{plan: &plan[T]{kernels: kernels, inputs: nodes[0].width, outputs: nodes[output].width}}
	out := place{buffer: outputBuffer, width: p.outputs}
	uses := countUses(nodes, output)
	places := make([]place, len(nodes))
	for i, n := range nodes {
		switch {
		case uses[i] == 0:
		case n.kind == inputNode:
			places[i] = place{buffer: inputBuffer, width: n.width}
		case n.kind != constantNode: // a constant is placed by each node that reads it
			places[i] = out
			if i != output {
				places[i] = p.take(n.width)
			}
			p.addNode(nodes, n, places[i], places)
			for _, operand := range n.operands {
				if uses[operand]--; uses[operand] == 0 {
					p.release(places[operand])
				}
			}
			op := describe(nodes, n)
			p.operations, p.flops = append(p.operations, op), p.flops+int64(op.FLOPs)
		}
	}
	switch n := nodes[output]; n.kind {
	case inputNode:
		p.stretch(out, places[output])
	case constantNode:
		p.stretch(out, p.constant(n.row, n.width))
	}
	p.stack, p.scratchWidth = stackOf(nodes, output), p.size
	p.blockRows = blockRows[T](p.scratchWidth, p.flops)
	p.chain = p.asChain()
	return p.plan
}

func (p *planner[T]) addNode(nodes []node[T], n node[T], dst place, places []place) {
	elementwise := n.kind == combineNode || n.kind == selectNode
	src := make([]place, len(n.operands))
	for i, operand := range n.operands {
		row, width := nodes[operand].row, nodes[operand].width
		if elementwise {
			width = n.width
		}
		if src[i] = places[operand]; row != nil {
			src[i] = p.constant(row, width)
		}
		// Only the elementwise kernels and copies can read one row for all.
		if src[i].width != width || row != nil && !elementwise && n.kind != gatherNode {
			src[i] = p.stretch(p.take(width), src[i])
			defer p.release(src[i])
		}
	}

	switch n.kind {
	case denseNode:
		p.dense(n, dst, src[0])
	case applyNode:
		p.activate(n.activation, n.group, dst, src[0])
	case standardizeNode:
		p.normalize(kernel.Standardize, n.group, n.epsilon, dst, src[0])
	case combineNode:
		p.combine(kernel.Operator(n.operator), dst, src[0], src[1])
	case affineNode:
		p.affine(n, dst, src[0])
	case selectNode:
		p.add(step[T]{kind: combineStep, operator: kernel.Select}, dst, src...)
	case reduceNode:
		p.reduce(n.reduction, dst, src[0])
	case gatherNode:
		for i, spans := range n.spans {
			p.add(step[T]{kind: copyStep, spans: spans}, dst, src[i])
		}
	}
}

func (p *planner[T]) add(s step[T], dst place, src ...place) {
	s.dst = dst
	copy(s.src[:], src)
	p.steps = append(p.steps, s)
}

func (p *planner[T]) dense(n node[T], dst, src place) {
	sums := dst
	if _, onRows := n.activation.rowFunction(); onRows {
		// In place, the load of a short row would wait for the store of the one before.
		sums = p.take(dst.width)
		defer p.release(sums)
	}
	relu := n.activation == ReLU
	d := p.kernels.NewDense(n.matrix.In, n.matrix.Out)
	packed, bias := kernel.Aligned[T](d.Size()), kernel.Aligned[T](kernel.Padded[T](n.width))
	d.Pack(packed, n.matrix.Weights, n.matrix.Transposed)
	for i, b := range n.matrix.Bias {
		bias[i] = b + 0
	}
	p.packed = append(p.packed, [2][]T{packed, bias[:n.width]})
	p.add(step[T]{kind: denseStep, dense: new(d.With(packed, bias, relu))}, sums, src)
	if !relu && n.activation != Identity {
		p.activate(n.activation, n.width, dst, sums)
	}
}

func (p *planner[T]) activate(f Activation, group int, dst, src place) {
	if rowFunction, ok := f.rowFunction(); ok {
		p.normalize(rowFunction, group, 0, dst, src)
		return
	}
	p.add(step[T]{kind: functionStep, function: kernel.Function(f.kind), a: T(f.parameters[0]), b: T(f.parameters[1])}, dst, src)
}

func (p *planner[T]) combine(op kernel.Operator, dst, a, b place) {
	p.add(step[T]{kind: combineStep, operator: op}, dst, a, b, a)
}

func (p *planner[T]) affine(n node[T], dst, src place) {
	terms := place{buffer: constantBuffer, offset: len(p.constants), width: len(n.terms) * n.width}
	minusZero := T(math.Copysign(0, -1)) // adding it changes nothing, not even a zero
	for i, neutral := range [...]T{shiftTerm: minusZero, scaleTerm: 1, offsetTerm: minusZero} {
		if n.terms[i] == nil {
			n.terms[i] = []T{neutral}
		}
		p.constant(n.terms[i], n.width)
	}
	p.add(step[T]{kind: affineStep, relu: n.activation == ReLU}, dst, src, terms)
}

func (p *planner[T]) reduce(r Reduction, dst, src place) {
	s := step[T]{kind: reduceStep, rowFunction: kernel.Sum, group: src.width / dst.width, a: 1}
	switch r {
	case Mean:
		s.a = T(s.group)
	case Largest:
		s.rowFunction = kernel.Largest
	}
	p.add(s, dst, src)
}

// stretch fills dst by repeating each element of src, and returns dst.
func (p *planner[T]) stretch(dst, src place) place {
	p.add(step[T]{kind: copyStep, spans: []span{{length: src.width, repeat: dst.width / src.width}}}, dst, src)
	return dst
}

// constant stores row, stretched to a width.
func (p *planner[T]) constant(row []T, width int) place {
	at := place{buffer: constantBuffer, offset: len(p.constants), width: width}
	p.constants = append(p.constants, stretched(row, width)...)
	return at
}
