package plan

import (
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A planner turns nodes into steps, in order.
type planner[T dot.Float] struct {
	*Program[T]
	Graph *graph.Graph[T] // the program's, or a form of it with other fields
	plan  *Plan[T]

	uses     []int
	sameRows []bool   // the node is the same for all rows
	nested   []bool   // the node is computed only within nests
	inlined  []bool   // the node's only reader computes it, straight into its own place
	branches []branch // the one that alone needs the node, if any
	values   []value  // of the nodes so far
	feeds    []uint8  // see layersFed

	rows, once  scratch
	matrixWords int64 // the weights that the layers read for each block
	// For the node at hand: whether it is computed once, for what, in which nest, and the places that only it needs.
	inOnce    bool
	domain    graph.Domain
	nest      *nest[T]
	temporary []value
}

func (p *Program[T]) newPlan(g *graph.Graph[T], sharedInputs []byte) *Plan[T] {
	pl := &planner[T]{Program: p, Graph: g, plan: &Plan[T]{layout: &p.layout}, uses: g.Uses(), values: make([]value, len(g.Nodes))}
	pl.findSameRows(sharedInputs)
	pl.findNested()
	pl.findInlined()
	pl.findProductSums()
	pl.findBranches()
	for _, in := range g.Inputs {
		pl.values[in.Node] = pl.callerValue(in.Node, pl.sameRows[in.Node])
	}
	outputs, direct := make([]value, len(g.Outputs)), map[int]value{}
	for i, out := range g.Outputs {
		outputs[i] = pl.callerValue(out.Node, false)
		if out.Runs <= 1 {
			direct[out.Node] = outputs[i]
		}
	}
	for _, in := range g.Inputs {
		if v := pl.values[in.Node]; in.Runs > 1 && pl.uses[in.Node] > 0 {
			pl.inOnce, pl.domain = v.shared, graph.Steps(v.axis)
			pl.values[in.Node] = pl.fromRuns(pl.take(v.kind, v.width), v, in.Runs)
		}
	}

	for i := range g.Nodes {
		// A constant is placed by each node that reads it, in the form that the node needs.
		if n := &g.Nodes[i]; pl.uses[i] > 0 && n.Kind != graph.Input && n.Kind != graph.Constant {
			pl.addNode(i, direct)
		}
	}
	pl.inOnce = false
	for i, out := range g.Outputs {
		if pl.domain = g.Nodes[out.Node].Domain; out.Runs > 1 || pl.domain.IsPairs() {
			pl.toRuns(outputs[i], out.Node, out.Runs)
		} else if v := pl.operand(out.Node); v != outputs[i] {
			pl.stretch(outputs[i], v)
		}
	}
	plan := pl.plan
	plan.rowWords, plan.onceWords = pl.rows.size, pl.once.size
	plan.blockRows = blockRows[T](plan.rowWords, pl.matrixWords)
	plan.weightUses = max(plan.flops/max(2*pl.matrixWords, 1), 1)
	plan.blockWords = blockWords(plan, pl.matrixWords)
	plan.places = slices.Clone(plan.places) // without spare capacity
	return plan
}

func (p *planner[T]) findSameRows(sharedInputs []byte) {
	p.sameRows = make([]bool, len(p.Graph.Nodes))
	sameLength := make([]bool, 1+len(p.Graph.Axes))
	for i, in := range p.Graph.Inputs {
		p.sameRows[in.Node] = sharedInputs[i] != 0
		axis := p.Graph.Nodes[in.Node].Domain.Inner
		sameLength[axis] = sameLength[axis] || p.sameRows[in.Node]
	}
	sameLength[0] = true
	for i, axis := range p.Graph.Axes {
		if !axis.Given {
			sameLength[1+i] = !slices.ContainsFunc(axis.From, func(from graph.Axis) bool { return !sameLength[from] })
		}
	}
	for i, n := range p.Graph.Nodes {
		if n.Kind != graph.Input {
			p.sameRows[i] = sameLength[n.Domain.Outer] && sameLength[n.Domain.Inner] &&
				!slices.ContainsFunc(n.Operands, func(operand int) bool { return !p.sameRows[operand] })
		}
	}
}

func (p *planner[T]) addNode(i int, outputs map[int]value) {
	n := &p.Graph.Nodes[i]
	if p.inOnce, p.domain = p.sameRows[i], n.Domain; !p.inOnce || !n.Domain.IsRow() {
		for _, node := range append(p.body(n.Operands), i) {
			p.plan.addFLOPs(workDomain(p.Graph, node), cost(p.Graph, &p.Graph.Nodes[node]))
		}
	}
	if p.inlined[i] {
		return
	}
	dst, isOutput := outputs[i]
	if !isOutput || p.inOnce {
		dst = p.take(n.Type, n.Width)
	}
	once, each := len(p.plan.once), len(p.plan.steps)
	if p.timings != nil {
		p.computeTimed(i, dst)
	} else {
		p.compute(i, dst)
	}
	if b := p.branches[i]; b != (branch{}) {
		p.onlyWhenTaken(b, p.plan.once[once:])
		p.onlyWhenTaken(b, p.plan.steps[each:])
	}
	p.finishReading(n)
}

func (p *planner[T]) compute(i int, dst value) {
	p.values[i] = dst
	p.addSteps(i, dst)
	for _, v := range p.temporary {
		p.release(v)
	}
	p.temporary = p.temporary[:0]
}

func (p *planner[T]) addSteps(i int, dst value) {
	switch n := &p.Graph.Nodes[i]; n.Kind {
	case graph.Dense:
		p.dense(i, dst)
	case graph.Search:
		p.search(i, dst)
	case graph.Apply:
		p.activate(i, n.Group, dst, p.allRows(n.Operands[0]))
	case graph.Standardize:
		p.normalize(kernel.Standardize, n.Group, T(n.Epsilon), dst, p.allRows(n.Operands[0]))
	case graph.Affine:
		p.affine(i, dst)
	case graph.LSTMCell:
		p.lstmCell(n, dst)
	case graph.Combine:
		p.combine(i, dst)
	case graph.Select:
		p.choose(i, dst)
	case graph.Reduce:
		p.reduce(n, dst)
	case graph.MatMul:
		p.matMul(n, dst)
	case graph.TopK:
		p.topK(n, dst)
	case graph.Convert:
		p.convert(i, dst)
	case graph.Gather:
		p.gather(n, dst)
	case graph.Lookup:
		p.lookUp(dst, []part{{node: i}})
	case graph.Encode:
		p.encode(i, dst)
	case graph.Pick:
		p.pick(i, dst)
	case graph.Scatter:
		p.scatter(i, dst)
	case graph.KeepWinner:
		p.keepWinner(n, dst)
	case graph.Positions:
		p.positions(dst)
	case graph.Spread:
		p.spread(n, dst)
	case graph.ReduceSteps:
		p.reduceSteps(n, dst)
	case graph.RunningSum:
		p.runningSum(n, dst)
	case graph.TakeSteps:
		p.takeSteps(i, dst)
	case graph.JoinSteps:
		p.joinSteps(n, dst)
	case graph.Window:
		p.window(n, dst)
	case graph.Regroup:
		p.regroup(n, dst)
	case graph.Scores, graph.SoftmaxSteps:
		p.attend(i, dst)
	case graph.Mix:
		p.mix(n, dst)
	case graph.Recur:
		p.recur(n, dst)
	default:
		panic("plan: a kind of node has no steps")
	}
}

// finishReading frees the places of the operands that n is the last to read.
func (p *planner[T]) finishReading(n *graph.Node) {
	for _, operand := range p.reads(n.Operands) {
		// What is computed once and read for each block must outlive all the blocks.
		if p.sameRows[operand] && !p.inOnce {
			continue
		}
		switch p.uses[operand]--; {
		case p.inlined[operand]:
			p.finishReading(&p.Graph.Nodes[operand])
		case p.uses[operand] == 0 && p.Graph.Nodes[operand].Kind != graph.Constant:
			p.release(p.values[operand])
		}
	}
}

// add adds a step whose rows are those of the domain at hand.
func (p *planner[T]) add(s step[T]) {
	switch {
	case p.nest != nil:
		p.nest.steps = append(p.nest.steps, s)
	case p.domain.IsRow():
		p.addForRows(s)
	default:
		p.addForRows(forSteps(p.domain.Inner, s))
	}
}

// forEachRow adds a step that does the rows of the block one by one.
func (p *planner[T]) forEachRow(do func(w *Worker[T], row int)) {
	p.addForRows(func(w *Worker[T], rows int) {
		for row := 0; row < rows && w.fault.Problem == 0; row++ {
			do(w, row)
		}
	})
}

// addForRows adds a step whose rows are those of the block, whatever its domain.
func (p *planner[T]) addForRows(s step[T]) {
	if p.inOnce {
		p.plan.once = append(p.plan.once, s)
	} else {
		p.plan.steps = append(p.plan.steps, s)
	}
}
