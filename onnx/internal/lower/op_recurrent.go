package lower

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// The inputs of RNN, GRU and LSTM.
const (
	sequenceInput = iota
	inputWeights
	recurrentWeights
	biasesInput
	lengthsInput
	firstStateInput // h, and for an LSTM then c
	peepholesInput  = firstStateInput + 2
)

// A recurrence is a node of a recurrent layer, with what its directions have in common.
type recurrence struct {
	*call
	kind     graph.CellKind
	reversed []bool // for each direction
	hidden   int

	x         *tensor // one row's part, as [steps, sequences, features]
	batch     batchAxis
	sequences int // in a row
}

func recurrent(kind graph.CellKind) operator {
	inputs := arity{3, firstStateInput + 1}
	if kind == graph.LSTM {
		inputs.most = peepholesInput + 1
	}
	return operator{inputs: inputs, traits: keepsConstants, lower: func(c *call) *tensor {
		return c.returning((&recurrence{call: c, kind: kind}).lower())
	}}
}

func (r *recurrence) lower() []*tensor {
	r.int("output_sequence", 0) // The first opsets had it to say whether the first output is used.
	r.reversed = choice(r.attributes, "direction", "forward", map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}})
	batchFirst := r.flag("layout", false)
	for _, i := range []int{sequenceInput, firstStateInput, firstStateInput + 1} {
		if t := r.optional(i); t != nil && t.Rank() != 3 {
			panic(fail.Invalid("%w: its input and states need three axes, not %v", errWrongShape, t.Shape))
		} else if t != nil && batchFirst {
			r.in[i] = r.moveFirst(t, 1)
		}
	}
	r.readSequence()
	r.checkWeights()
	results := r.sweeps()
	for i, t := range results {
		axis := t.Rank() - 2
		if results[i] = r.withBatch(r.batch, t, axis); batchFirst {
			results[i] = r.moveFirst(results[i], axis)
		}
	}
	return results
}

// readSequence takes the batch off the input, and gives it steps unless there is only one.
func (r *recurrence) readSequence() {
	x := r.in[sequenceInput]
	checkFloats(x)
	if !x.isOpen(0) || r.lengths.Resolve(x.Shape[0]) == sym.One {
		x = r.flattened(x)
	}
	checkNotEmpty(x)
	switch {
	case x.isOpen(1):
		panic(fail.With(r.needsBatch(x.Shape[1])))
	case x.isOpen(2):
		panic(sym.MixesRows)
	case x.Shape[0].Unknowns != 0:
		panic(fail.With(errRowsAreSteps))
	}
	if r.batch = batchIn(x, 1); r.batch != (batchAxis{}) {
		x = x.ownRow()
	}
	if x.Shape[0] != sym.One {
		x = r.stepsAlong(x, 0)
	}
	r.x, r.sequences = x, int(x.Shape[1].N)
}

func (r *recurrence) checkWeights() {
	hidden := sym.One
	if s := r.in[recurrentWeights].Shape; len(s) > 0 {
		hidden = s[len(s)-1]
	}
	hidden.N = r.int("hidden_size", hidden.N)
	times := func(n int) sym.Int { return hidden.Times(sym.Fixed(n)) }
	directions, gates := sym.Fixed(len(r.reversed)), r.kind.Gates()
	for i, want := range []sym.Shape{
		inputWeights:     {directions, times(gates), r.x.Shape[2]},
		recurrentWeights: {directions, times(gates), hidden},
		biasesInput:      {directions, times(2 * gates)},
		peepholesInput:   {directions, times(3)},
	} {
		switch t := r.optional(i); {
		case t == nil || want == nil:
		case !t.isConstant() || t.HasRows():
			panic(fail.Unsupported("its weights depend on the input"))
		case !slices.Equal(t.Shape, want) || t.IsEmpty():
			panic(fail.Invalid("%s has shape %v, but must have %v", t.describe(), t.Shape, want))
		default:
			if checkFloats(t); !t.stored.format.IsFloat() {
				r.in[i] = t.withNumbers(r.numbers(t))
			}
		}
	}
	r.hidden = int(hidden.N)
}

// sweeps returns the node's results for one row: [steps,directions,sequences,hidden], and the parts of the last state.
func (r *recurrence) sweeps() []*tensor {
	state := sym.Shape{sym.Fixed(len(r.reversed)), sym.Fixed(r.sequences), sym.Fixed(r.hidden)}.Checked()
	width, activations := r.sequences*r.hidden, r.cellActivations()
	sweep := graph.Sweep{X: r.eachStep(r.x, graph.Float), Present: r.presentSteps()}
	results := make([][]graph.Value, 1+r.kind.States())
	for direction, reversed := range r.reversed {
		sweep.Initial, sweep.Reverse = r.initialState(direction, state), reversed
		r.budget.spend(r.sequences*r.kind.Gates(), 2*spanBytes)
		outputs, final := r.RunCell(r.cell(direction, activations), sweep)
		r.checkBuilder()
		results[0] = append(results[0], outputs)
		for part := range r.kind.States() {
			results[1+part] = append(results[1+part], r.Slice(final, part*width, (part+1)*width))
		}
	}
	tensors := []*tensor{r.computed(r.x.elem, sym.WithSteps(append(r.x.Shape[:1:1], state...)), r.Concat(results[0]...))}
	for _, parts := range results[1:] {
		tensors = append(tensors, r.computed(r.x.elem, sym.Whole(state), r.Concat(parts...)))
	}
	return tensors
}

// given returns one row's part of an input that has the batch in one axis, and a shape in that row. It is nil if absent.
func (r *recurrence) given(input, axis int, own sym.Shape) *tensor {
	t := r.optional(input)
	if t == nil {
		return nil
	}
	want := own.Replaced(axis, cmp.Or(r.batch.size, own[axis]))
	switch t = r.flattened(t); {
	case slices.Equal(t.Shape, want):
		return r.withoutBatch(r.batch, t, axis, r.sequences)
	case t.Rank() == len(want) && (!t.Shape[axis].IsFixed() || !want[axis].IsFixed()):
		panic(fail.With(r.needsBatch(t.Shape[axis])))
	}
	panic(fail.Invalid("an input of shape %v must have shape %v", t.Shape, want))
}

func (r *recurrence) initialState(direction int, shape sym.Shape) graph.Value {
	parts := make([]*tensor, r.kind.States())
	for i := range parts {
		if parts[i] = r.given(firstStateInput+i, 1, shape); parts[i] == nil {
			parts[i] = r.filled(scalarLike(r.x, 0), shape)
		}
		checkFloats(parts[i])
		parts[i] = r.part(parts[i], 0, direction, 1)
	}
	return r.row(r.concat(0, parts...), graph.Float)
}

// presentSteps returns whether each sequence reaches each step, or the zero value if all reach the last.
func (r *recurrence) presentSteps() graph.Value {
	lengths := r.given(lengthsInput, 0, sym.Shape{sym.Fixed(r.sequences)})
	if lengths == nil {
		return graph.Value{}
	}
	checkIntegers(lengths)
	steps := r.x.Shape[0]
	if lengths.isConstant() && !slices.ContainsFunc(r.integers(lengths), func(n sym.Int) bool { return n != r.lengths.Resolve(steps) }) {
		return graph.Value{}
	}
	positions, all, limits := r.literal(0), r.literal(1), r.row(lengths, graph.Float)
	if steps != sym.One {
		positions, all = r.Positions(steps.Axis(), graph.Float), r.Length(steps.Axis(), graph.Float)
	}
	// The length itself is selected, so that an error can be traced to the input that holds it.
	tooLong := r.Select(r.Combine(graph.Greater, limits, all), limits, r.literal(0))
	zero := r.AssertZero(r.Combine(graph.Max, tooLong, r.apply(graph.Named("neg"), limits)), "a sequence_lens below 0 or above the number of steps")
	return r.Combine(graph.Greater, r.Combine(graph.Add, limits, zero), positions)
}
