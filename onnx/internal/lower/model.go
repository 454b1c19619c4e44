package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// Model builds the graph of a model that [Select] has returned, with the
// narrowest rows that no operator mixes. It also returns the widest type in
// which the file computes. The graph refers to the model's tensors.
func Model[T dot.Float](m *ir.Model, fileBytes int64) (*graph.Graph[T], modelfile.Precision, error) {
	var inputs []input
	if err := fail.Catch(func() { inputs = declaredInputs(&m.Graph) }); err != nil {
		return nil, 0, err
	}
	candidates, refusal := batchings(inputs)
	for _, rows := range candidates {
		if refusal != nil && !rows.mayMend(refusal) {
			continue
		}
		var g *graph.Graph[T]
		var precision modelfile.Precision
		err := fail.Catch(func() { g, precision = lowerModel[T](m, fileBytes, inputs, rows) })
		if err == nil && (rows.reading != oneItem || readsWholeInput(g, inputs)) {
			return g, precision, nil
		}
		if rows.reading == asDeclared {
			refusal = err // The other readings are guesses, whose errors would mislead.
		}
	}
	return nil, 0, refusal
}

func lowerModel[T dot.Float](m *ir.Model, fileBytes int64, inputs []input, rows batching) (*graph.Graph[T], modelfile.Precision) {
	b := newBuilder[T]()
	l := newLowerer(b, rows, m, newBudget(fileBytes))
	l.defineInputs(inputs)
	var outputs []graph.Output
	var classifier graph.Classifier
	err := fail.Catch(func() { outputs, classifier = l.outputs(m.Outputs, l.graph(&m.Graph)) })
	if err != nil && len(l.deferred) > 0 {
		err = fmt.Errorf("%w (earlier, %v)", err, l.deferred[0].err) // which may be why a size is not constant
	}
	fail.Check(err)
	g, err := b.Finish(outputs, classifier)
	if err != nil {
		panic(fail.Unsupported("%v", err))
	}
	return guarded(g, l.deferred), cmp.Or(l.precision, modelfile.Float32)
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
