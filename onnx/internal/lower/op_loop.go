package lower

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A loop is the state of a Loop node while it is unrolled.
type loop struct {
	*lowerer
	body    *ir.Graph
	carried []*tensor   // from each iteration to the next
	scanned [][]*tensor // for each further output, its value in each iteration
}

// loopOp unrolls a loop whose course is known at load. If it goes round once for
// each row, as that of an EmbeddingBag does, only one row's turn is lowered.
func loopOp(c *call) *tensor {
	if len(c.in) < 2 {
		panic(fail.Invalid("it has %d inputs", len(c.in)))
	}
	p := &loop{lowerer: c.lowerer, body: c.required("body", ir.KindGraph).Graph, carried: c.in[2:]}
	if len(p.body.Outputs) < 1+len(p.carried) || len(p.body.Inputs) != 2+len(p.carried) || slices.Contains(p.carried, nil) {
		panic(fail.Invalid("its body does not match its inputs"))
	}
	p.scanned = make([][]*tensor, len(p.body.Outputs)-1-len(p.carried))
	trips, hasCondition := sym.Int{N: math.MaxInt64}, c.in[1] != nil
	if c.in[0] != nil {
		trips = c.integer(c.plain(c.in[0], 0))
	}
	if c.in[0] == nil && hasCondition {
		if results := p.filtered(c.plain(c.in[1], 0)); results != nil {
			return c.returning(results)
		}
	}
	going := !hasCondition || p.holds(c.in[1])
	counter, limit := -1, trips
	if c.in[0] == nil && hasCondition {
		if i, end := p.counted(); i >= 0 && p.integer(p.carried[i]) == sym.Zero {
			counter, limit = i, end
		} else {
			limit = sym.Zero
		}
	}
	if turns := p.turnsPerRow(limit); going && turns > 0 {
		var results []*tensor
		err := fail.Catch(func() { results = p.clone().overRows(turns, counter) })
		if err == nil {
			return c.returning(results)
		}
		// A fixed number of turns may be a multiple of a fixed batch by chance.
		if !limit.IsFixed() {
			fail.Check(err)
		}
	}
	for i := sym.Zero; going && i.Compare(trips) < 0; i = i.Add(1, sym.One) {
		condition := p.iterate(i)
		going = !hasCondition || p.holds(condition)
	}
	return c.returning(p.results(func(t *tensor) *tensor { return t }))
}

func (p *loop) clone() *loop {
	return &loop{p.lowerer, p.body, slices.Clone(p.carried), slices.Clone(p.scanned)}
}

func (p *loop) holds(condition *tensor) bool {
	checkBooleans(condition)
	if !condition.isConstant() {
		panic(fail.Unsupported("how often it goes round depends on the input's values"))
	}
	return p.scalar(p.plain(condition, 0)) != 0
}

// iterate lowers the body once, and returns its condition.
func (p *loop) iterate(i sym.Int) *tensor {
	results := p.subgraph(p.body, slices.Concat([]*tensor{intConstant(nil, i), intConstant(nil, sym.One).typed(ir.Bool)}, p.carried)...)
	p.carried = results[1:][:len(p.carried)]
	for j, t := range results[1+len(p.carried):] {
		p.scanned[j] = append(p.scanned[j], p.plain(t, 0).unsqueezed(0))
	}
	return results[0]
}

func (p *loop) results(finish func(*tensor) *tensor) []*tensor {
	results := slices.Clone(p.carried)
	for _, values := range p.scanned {
		if len(values) == 0 {
			panic(fail.Unsupported("it never goes round, so the shape of its result is unknown"))
		}
		results = append(results, finish(p.concat(0, values...)))
	}
	return results
}

// turnsPerRow returns trips ÷ rows, or 0 if that is no whole number or there is only one row.
func (p *loop) turnsPerRow(trips sym.Int) int {
	turns, ok := trips.Over(p.batch.Size())
	if !ok || !turns.IsFixed() || p.batch.Size() == sym.One || turns.N > ir.MaxElements {
		return 0
	}
	return int(max(turns.N, 0))
}

// counted finds the loop "for i := start; i < limit; …" among those that have only
// a condition. It returns which of the carried values is i, or -1.
func (p *loop) counted() (counter int, limit sym.Int) {
	for _, n := range p.body.Nodes {
		if n.Op != "Less" || n.Domain != "" || len(n.Inputs) != 2 || !slices.Equal(n.Outputs, []string{p.body.Outputs[0].Name}) {
			continue
		}
		counter = slices.IndexFunc(p.body.Outputs[1:][:len(p.carried)], func(v ir.ValueInfo) bool { return v.Name == n.Inputs[0] })
		end, _ := p.scope.find(n.Inputs[1])
		for i, t := range p.body.Initializers {
			if t.Name == n.Inputs[1] {
				end = p.storedConstant(&p.body.Initializers[i], initializer)
			}
		}
		if counter >= 0 && end != nil && isOneInteger(end) && isOneInteger(p.carried[counter]) {
			return counter, p.integer(end)
		}
	}
	return -1, sym.Zero
}

func isOneInteger(t *tensor) bool {
	return t.isConstant() && t.elem.IsInteger() && t.Shape.Size() == sym.One
}

// overRows lowers the turns of one row, with the row's number left unknown.
// Nothing may pass from one turn to the next but the counter, if there is one,
// and sequences that are only added to.
func (p *loop) overRows(turns, counter int) []*tensor {
	if counter >= 0 {
		// The condition compares with the batch size, and counted has understood it.
		body := *p.body
		body.Outputs = slices.Concat(body.Inputs[1:2], body.Outputs[1:])
		body.Nodes = slices.DeleteFunc(slices.Clone(body.Nodes), func(n ir.Node) bool { return slices.Contains(n.Outputs, p.body.Outputs[0].Name) })
		p.body = &body
	}
	turn := func(i int) sym.Int { return sym.Int{N: int64(turns), Plus: int64(i), Unknowns: sym.RowNumber} }
	for i, t := range p.carried {
		switch {
		case i == counter:
			p.carried[i] = intConstant(t.Shape, turn(0))
		case t.sequence != nil && len(t.sequence.items) == 0:
			p.carried[i] = newSequence(sequence{carrier: carrier{p, i}})
		default:
			panic(sym.MixesRows) // before the turns spend the budget that unrolling will need
		}
	}
	for i := range turns {
		if !p.holds(p.iterate(turn(i))) || counter >= 0 && p.integer(p.carried[counter]) != turn(i+1) {
			panic(sym.MixesRows)
		}
	}
	for i, t := range p.carried {
		switch {
		case i == counter:
			p.carried[i] = intConstant(t.Shape, p.batch.Size().Times(sym.Fixed(turns)))
		case t.sequence == nil || t.sequence.carrier != carrier{p, i}:
			panic(sym.MixesRows)
		}
	}
	return p.results(p.forEachRow)
}

// forEachRow returns the rows' results one after the other along the first axis, given that of one.
func (l *lowerer) forEachRow(t *tensor) *tensor {
	if t.HasRows() {
		panic(sym.MixesRows)
	}
	return t.placed(sym.Placement{Shape: t.Shape.Replaced(0, t.Shape[0].Times(l.batch.Size())).Checked(), Width: t.Width, Outer: 1})
}
