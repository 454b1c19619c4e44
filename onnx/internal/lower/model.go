package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// Model builds the graph of a model that [Select] has returned, with some lengths
// fixed, and with the narrowest rows that no operator mixes. It also returns the
// widest type in which the file computes. The graph refers to the model's tensors.
func Model[T dot.Float](m *ir.Model, fileBytes int64, lengths []graph.Length) (*graph.Graph[T], modelfile.Precision, error) {
	a := attempt[T]{model: m, fileBytes: fileBytes}
	err := fail.Catch(func() { a.inputs = declaredInputs(&m.Graph) })
	switch {
	case err != nil:
	case lengths == nil:
		err = a.anyReading()
	default:
		err = a.withLengths(lengths)
	}
	if err != nil {
		return nil, 0, err
	}
	return a.graph, a.precision, nil
}

// An attempt is a model with the result of its last lowering.
type attempt[T dot.Float] struct {
	model     *ir.Model
	fileBytes int64
	inputs    []input

	graph     *graph.Graph[T]
	precision modelfile.Precision
	// prefersBatchOfOne is that of the last lowerer, even if it failed.
	prefersBatchOfOne bool
}

// anyReading tries rows of a fixed width first, and open axes where there can be none.
func (a *attempt[T]) anyReading() error {
	if hasOffsets(a.inputs) {
		return a.withOpenAxes(newOpening(a.inputs))
	}
	refusal := a.inRowsOrSteps()
	if refusal == nil {
		return nil
	}
	if errors.Is(refusal, errRowsAreSteps) && !newOpening(a.inputs).hasAxes() {
		return a.withOpenAxes(everyAxisOpen(a.inputs))
	}
	_, forOne := errors.AsType[onlyForOneBatch](refusal)
	if o := newOpening(a.inputs); o.hasAxes() || forOne || a.hasInnerBatch(o) {
		// With a batch of 1 nothing shows that rows mix, so there must be a reason to try it.
		err := a.withOpenAxes(o)
		if _, isValid := errors.AsType[*ir.UnsupportedError](err); err == nil || o.hasAxes() || !forOne || isValid {
			return err
		}
	}
	if a.mayLackBatch() && a.withOpenAxes(everyAxisOpen(a.inputs)) == nil && a.showsNoBatch() {
		return nil
	}
	return refusal
}

func (a *attempt[T]) inBatches(lengths []int) error {
	candidates, refusal := batchings(a.inputs, hasRecurrentLayer(&a.model.Graph))
	for _, rows := range candidates {
		if refusal != nil && !rows.mayMend(refusal) {
			continue
		}
		rows.lengths = lengths
		err := a.lower(rows)
		if _, isLong := errors.AsType[manyPairs](err); isLong {
			return err
		}
		if a.prefersBatchOfOne && (err == nil || errors.Is(err, errOverBudget)) && a.lowersForOne(rows) {
			return nil
		}
		if err == nil && (rows.reading != oneItem || readsWholeInput(a.graph, a.inputs)) {
			return nil
		}
		if rows.reading == asDeclared {
			refusal = err // The other readings are guesses, whose errors would mislead.
		}
	}
	return refusal
}

// lowersForOne lowers a model again with its dynamic batch fixed at 1, now that its rows are known not
// to mix. Its tensors can then stay in steps from one convolution to the next.
func (a *attempt[T]) lowersForOne(rows batching) bool {
	if len(rows.batch) != 1 || rows.batch[0].IsFixed() {
		return false
	}
	one := newBatching(forBatchOfOne(a.inputs), 1)
	one.widest = true
	return a.lower(one) == nil
}

// hasInnerBatch reports whether some input has the batch behind another axis, as a state of [layers,batch,width] has.
func (a *attempt[T]) hasInnerBatch(o opening) bool {
	for i, in := range a.inputs {
		for axis, d := range in.shape {
			if axis > 0 && !d.IsFixed() && o.names[i][axis] == "" {
				return true
			}
		}
	}
	return false
}

// mayLackBatch reports whether each dynamic axis has a name, and none that of a batch.
func (a *attempt[T]) mayLackBatch() bool {
	for _, in := range a.inputs {
		for axis, d := range in.shape {
			if !d.IsFixed() && (in.names[axis] == "" || namesBatch(in.names[axis])) {
				return false
			}
		}
	}
	return everyAxisOpen(a.inputs).hasAxes()
}

// showsNoBatch tells a model of points [N,3] from one that mixes the rows of a batch: by an output without N, or by the name.
func (a *attempt[T]) showsNoBatch() bool {
	return slices.ContainsFunc(a.graph.Outputs, func(p graph.Port) bool { return p.Axis == "" }) ||
		slices.ContainsFunc(a.graph.Axes, func(axis graph.AxisInfo) bool { return axis.Given && !madeUpName.MatchString(axis.Name) })
}

func (a *attempt[T]) withOpenAxes(o opening) error {
	const mostMendings = 16

	for i, err := 0, a.lower(o.batching()); err != nil; i++ {
		var isMended bool
		if o, isMended = o.mended(a.inputs, err); !isMended || i == mostMendings {
			return err
		}
		err = a.lower(o.batching())
	}
	return nil
}

// withLengths fixes the lengths in the graph, where attention takes linear memory. A model
// that has no open form, such as one that flattens its steps, is lowered with them as numbers.
func (a *attempt[T]) withLengths(lengths []graph.Length) error {
	o, fixed := newOpening(a.inputs), slices.Clone(a.inputs)
	for _, l := range lengths {
		i := slices.IndexFunc(a.inputs, func(in input) bool { return in.name == l.Input })
		if i < 0 {
			return fmt.Errorf("there is no input %.80q to give a length", l.Input)
		}
		if !(opening{names: o.names[i : i+1]}).hasAxes() {
			o.names[i], o.hasBatch = everyAxisOpen(a.inputs).names[i], false // the user says that it is no batch
		}
		axis := slices.IndexFunc(o.names[i], func(name string) bool { return name != "" })
		if axis < 0 || l.Steps < 1 || l.Steps > graph.MaxSteps {
			return fmt.Errorf("input %.80q of shape %v has no open axis that could have %d steps", l.Input, a.inputs[i].shape, l.Steps)
		}
		for j, names := range o.names {
			for k, name := range names {
				if name == o.names[i][axis] {
					fixed[j].shape = fixed[j].shape.Replaced(k, sym.Fixed(l.Steps))
				}
			}
		}
	}
	if hasOperator(&a.model.Graph, "Conv") && a.withNumbers(o, fixed) == nil {
		return nil
	}
	if a.withOpenAxes(o) == nil {
		return a.graph.FixLengths(lengths)
	}
	a.inputs = fixed
	return fail.Catch(func() {
		for _, in := range fixed {
			in.shape.Checked()
		}
		fail.Check(a.anyReading())
	})
}

// withNumbers lowers one row of inputs whose lengths are numbers. That serves a model of a signal best:
// it pads its input, and chooses by its length, and all of that is then settled at load.
func (a *attempt[T]) withNumbers(o opening, fixed []input) error {
	o.hasGivenLengths = true
	for i, in := range fixed {
		for axis, name := range o.names[i] {
			if name != "" && in.shape[axis].IsFixed() {
				o = o.renamed(name, "")
			}
		}
	}
	declared := a.inputs
	defer func() { a.inputs = declared }()
	a.inputs = fixed
	return a.withOpenAxes(o)
}

func (a *attempt[T]) lower(rows batching) error {
	return fail.Catch(func() {
		b, m := newBuilder[T](), a.model
		l := newLowerer(b, rows, m, newBudget(a.fileBytes))
		l.defineInputs(a.inputs)
		var outputs []graph.Output
		var classifier graph.Classifier
		err := fail.Catch(func() { outputs, classifier = l.outputs(m.Outputs, l.graph(&m.Graph)) })
		a.prefersBatchOfOne = l.prefersBatchOfOne
		if err != nil && len(l.deferred) > 0 {
			err = fmt.Errorf("%w (earlier, %v)", err, l.deferred[0].err) // which may be why a size is not constant
		}
		fail.Check(err)
		g, err := b.Finish(outputs, classifier)
		if err != nil {
			panic(fail.Unsupported("%v", err))
		}
		a.graph, a.precision = guarded(g, l.deferred), cmp.Or(l.precision, modelfile.Float32)
	})
}

// readsWholeInput reports whether the first layer has a weight for each element of an input
// such as [12,1] or [28,28], whose first axis then is no batch.
func readsWholeInput[T dot.Float](g *graph.Graph[T], inputs []input) bool {
	first := slices.IndexFunc(g.Nodes, func(n graph.Node) bool { return n.Kind == graph.Dense })
	if first < 0 {
		return false
	}
	in, _ := g.LayerShape(&g.Nodes[first])
	return slices.ContainsFunc(inputs, func(x input) bool { return len(x.shape) > 1 && x.shape[0] != sym.One && x.shape.Count() == in })
}
