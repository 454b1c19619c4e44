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
	s := search[T]{model: m, fileBytes: fileBytes}
	err := fail.Catch(func() { s.inputs = declaredInputs(&m.Graph) })
	switch {
	case err != nil:
	case lengths == nil:
		err = s.anyReading()
	default:
		err = s.withLengths(lengths)
	}
	if err != nil {
		return nil, 0, err
	}
	return s.graph, s.precision, nil
}

// A search lowers a model under one meaning of its inputs after another. It holds the result of the last that succeeded.
type search[T dot.Float] struct {
	model     *ir.Model
	fileBytes int64
	inputs    []input

	graph     *graph.Graph[T]
	precision modelfile.Precision
	// prefersBatchOfOne is that of the last lowerer, even if it failed.
	prefersBatchOfOne bool
}

// anyReading tries rows of a fixed width first, and open axes where there can be none.
func (s *search[T]) anyReading() error {
	o := guessOpenAxes(s.inputs)
	if hasOffsets(s.inputs) {
		return s.withOpenAxes(o)
	}
	refusal := s.inRowsOrSteps()
	// Open axes come with a batch of 1, in which nothing shows that rows mix. So each case is a reason to trust that.
	switch _, isForOneBatch := errors.AsType[onlyForOneBatch](refusal); {
	case refusal == nil:
		return nil
	case o.hasAxes():
		return s.withOpenAxes(o)
	case errors.Is(refusal, errRowsAreSteps):
		return s.withOpenAxes(everyAxisOpen(s.inputs))
	case isForOneBatch:
		err := s.withOpenAxes(o)
		if _, isUnsupported := errors.AsType[*ir.UnsupportedError](err); err == nil || isUnsupported {
			return err
		}
	case s.hasInnerBatch(o):
		return s.withOpenAxes(o)
	}
	if s.mayLackBatch() && s.withOpenAxes(everyAxisOpen(s.inputs)) == nil && s.showsNoBatch() {
		return nil
	}
	return refusal
}

// inBatches tries each batching that has no open axis.
func (s *search[T]) inBatches(longSizes []int) error {
	candidates, refusal := batchings(s.inputs, hasRecurrentLayer(&s.model.Graph))
	for _, rows := range candidates {
		if refusal != nil && !rows.isWorthTrying(refusal) {
			continue
		}
		rows.longSizes = longSizes
		err := s.lower(rows)
		if _, isLong := errors.AsType[manyPairs](err); isLong {
			return err
		}
		if s.prefersBatchOfOne && (err == nil || errors.Is(err, errOverBudget)) && s.lowersForOne(rows) {
			return nil
		}
		if err == nil && (rows.reading != oneItem || readsWholeInput(s.graph, s.inputs)) {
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
func (s *search[T]) lowersForOne(rows batching) bool {
	if len(rows.batch) != 1 || rows.batch[0].IsFixed() {
		return false
	}
	one := newBatching(forBatchOfOne(s.inputs), 1)
	one.widest = true
	return s.lower(one) == nil
}

// hasInnerBatch reports whether some input has the batch behind another axis, as a state of [layers,batch,width] has.
func (s *search[T]) hasInnerBatch(o openAxes) bool {
	for i, in := range s.inputs {
		for axis, d := range in.shape {
			if axis > 0 && !d.IsFixed() && o.names[i][axis] == "" {
				return true
			}
		}
	}
	return false
}

// mayLackBatch reports whether each dynamic axis has a name, and none that of a batch.
func (s *search[T]) mayLackBatch() bool {
	for _, in := range s.inputs {
		for axis, d := range in.shape {
			if !d.IsFixed() && (in.names[axis] == "" || namesBatch(in.names[axis])) {
				return false
			}
		}
	}
	return everyAxisOpen(s.inputs).hasAxes()
}

// showsNoBatch tells a model of points [N,3] from one that mixes the rows of a batch: by an output without N, or by the name.
func (s *search[T]) showsNoBatch() bool {
	return slices.ContainsFunc(s.graph.Outputs, func(p graph.Port) bool { return p.Axis == "" }) ||
		slices.ContainsFunc(s.graph.Axes, func(axis graph.AxisInfo) bool { return axis.Given && !madeUpName.MatchString(axis.Name) })
}

// withOpenAxes starts from a guess at the axes, and corrects it as long as the failures say how.
func (s *search[T]) withOpenAxes(o openAxes) error {
	const mostCorrections = 16
	for i := 0; ; i++ {
		err := s.lower(o.batching())
		var isCorrected bool
		if o, isCorrected = o.corrected(s.inputs, err); !isCorrected || i == mostCorrections {
			return err
		}
	}
}

// withLengths fixes the lengths in the graph, where attention takes linear memory. A model
// that has no open form, such as one that flattens its steps, is lowered with them as numbers.
func (s *search[T]) withLengths(lengths []graph.Length) error {
	o, fixed := guessOpenAxes(s.inputs), slices.Clone(s.inputs)
	for _, l := range lengths {
		i := slices.IndexFunc(s.inputs, func(in input) bool { return in.name == l.Input })
		if i < 0 {
			return fmt.Errorf("there is no input %.80q to give a length", l.Input)
		}
		if !(openAxes{names: o.names[i : i+1]}).hasAxes() {
			o.names[i], o.hasBatch = everyAxisOpen(s.inputs).names[i], false // the user says that it is no batch
		}
		axis := slices.IndexFunc(o.names[i], func(name string) bool { return name != "" })
		if axis < 0 || l.Steps < 1 || l.Steps > graph.MaxSteps {
			return fmt.Errorf("input %.80q of shape %v has no open axis that could have %d steps", l.Input, s.inputs[i].shape, l.Steps)
		}
		for j, names := range o.names {
			for k, name := range names {
				if name == o.names[i][axis] {
					fixed[j].shape = fixed[j].shape.Replaced(k, sym.Fixed(l.Steps))
				}
			}
		}
	}
	if hasOperator(&s.model.Graph, "Conv") && s.withNumbers(o, fixed) == nil {
		return nil
	}
	if s.withOpenAxes(o) == nil {
		return s.graph.FixLengths(lengths)
	}
	s.inputs = fixed
	return fail.Catch(func() {
		for _, in := range fixed {
			in.shape.Checked()
		}
		fail.Check(s.anyReading())
	})
}

// withNumbers lowers one row of inputs whose lengths are numbers. That serves a model of a signal best:
// it pads its input, and chooses by its length, and all of that is then settled at load.
func (s *search[T]) withNumbers(o openAxes, fixed []input) error {
	o.hasGivenLengths = true
	for i, in := range fixed {
		for axis, name := range o.names[i] {
			if name != "" && in.shape[axis].IsFixed() {
				o = o.renamed(name, "")
			}
		}
	}
	declared := s.inputs
	defer func() { s.inputs = declared }()
	s.inputs = fixed
	return s.withOpenAxes(o)
}

// lower is one try.
func (s *search[T]) lower(rows batching) error {
	return fail.Catch(func() {
		b, m := newBuilder[T](), s.model
		l := newLowerer(b, rows, m, newBudget(s.fileBytes))
		l.defineInputs(s.inputs)
		var outputs []graph.Output
		var classifier graph.Classifier
		err := fail.Catch(func() { outputs, classifier = l.outputs(m.Outputs, l.graph(&m.Graph)) })
		s.prefersBatchOfOne = l.found.prefersBatchOfOne
		if err != nil && len(l.found.deferred) > 0 {
			err = fmt.Errorf("%w (earlier, %v)", err, l.found.deferred[0].err) // which may be why a size is not constant
		}
		fail.Check(err)
		g, err := b.Finish(outputs, classifier)
		if err != nil {
			panic(fail.Unsupported("%v", err))
		}
		s.graph, s.precision = guarded(g, l.found.deferred), cmp.Or(l.found.precision, modelfile.Float32)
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
