package lower

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Model builds the graph of a model that [Select] has returned, with the
// narrowest rows that no operator mixes. It also returns the widest type in
// which the file computes. The graph refers to the model's tensors.
func Model[T dot.Float](m *ir.Model, fileBytes int64) (*graph.Graph[T], modelfile.Precision, error) {
	var inputs []input
	if err := catch(func() { inputs = declaredInputs(&m.Graph) }); err != nil {
		return nil, 0, err
	}
	a := attempt[T]{model: m, fileBytes: fileBytes}
	err := a.inNarrowestRows(inputs)
	if _, forOne := errors.AsType[onlyForOneBatch](err); forOne && a.inNarrowestRows(forBatchOfOne(inputs)) == nil {
		err = nil
	}
	if errors.Is(err, errMixesRows) && a.withoutBatch(inputs) {
		err = nil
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
	graph     *graph.Graph[T]
	precision modelfile.Precision
}

func (a *attempt[T]) inNarrowestRows(inputs []input) error {
	var layouts []layout
	err := catch(func() { layouts = rowLayouts(inputs) })
	for _, rows := range layouts {
		if err = catch(func() { a.lower(inputs, rows) }); !errors.Is(err, errMixesRows) {
			break
		}
	}
	return err
}

// withoutBatch takes the inputs for one row, such as a column vector or an image.
// That is right if the first layer reads a whole input, with a weight for each element.
func (a *attempt[T]) withoutBatch(inputs []input) bool {
	if catch(func() { a.lower(inputs, oneRow(inputs)) }) != nil {
		return false
	}
	first := slices.IndexFunc(a.graph.Nodes, func(n graph.Node) bool { return n.Kind == graph.Dense })
	if first < 0 {
		return false
	}
	in, _ := a.graph.LayerShape(&a.graph.Nodes[first])
	return slices.ContainsFunc(inputs, func(x input) bool { return len(x.shape) > 1 && x.shape[0] != one && x.shape.count() == in })
}

func (a *attempt[T]) lower(inputs []input, rows layout) {
	b := newBuilder[T]()
	l := newLowerer(b, rows, a.model.Opsets[""], newBudget(a.fileBytes))
	l.defineInputs(inputs)
	g, err := b.Finish(l.outputs(a.model.Outputs, l.graph(&a.model.Graph)))
	if err != nil {
		panic(unsupported("%v", err))
	}
	a.graph, a.precision = g, cmp.Or(l.precision, modelfile.Float32)
}
