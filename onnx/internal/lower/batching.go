package lower

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/sym"
)

// A batching is one way to see the inputs as rows. An input [N,5,4] has two: 5N rows of 4, and N rows of 20.
type batching struct {
	batch   sym.Shape       // the leading axes, which count rows
	inputs  []sym.Placement // of each input
	reading reading
	widest  bool // it is the last of its reading

	// open takes the place of inputs, unless its names are nil. They can be placed only once the graph has the axes.
	open openAxes

	// See fixed_steps.go.
	longSizes  []int // the sizes that may be steps, and then should not be spelled out in pairs
	fixedSteps int   // the size that is taken for steps, or 0
}

func (o openAxes) batching() batching {
	b := batching{widest: true, open: o}
	if o.hasBatch {
		b.batch = sym.Shape{sym.One}
	}
	return b
}

// A reading is what the shapes of the inputs are taken to mean.
type reading uint8

const (
	asDeclared   reading = iota
	tracedForOne         // [N,4] is [1,4], in a file that reshapes it to that
	innerBatch           // [2,1,8] is one row, like PyTorch's state of [layers,batch,width]
	batchSecond          // [2,32,8] is 32 rows, in a model with a recurrent layer
	oneItem              // [28,28] is one row, if a layer reads all of it
)

// batchings lists the batchings in the order in which to try them. The error says why none is as declared.
func batchings(inputs []input, isRecurrent bool) ([]batching, error) {
	list, err := narrowestFirst(inputs, asDeclared)
	if hasDynamicAxis(inputs) {
		forOne, _ := narrowestFirst(forBatchOfOne(inputs), tracedForOne)
		return append(list, forOne...), err
	}
	if isRecurrent {
		// They are narrower than the one row that a first axis of 1 gives.
		at := len(list)
		if at > 0 && list[at-1].batch.Size() == sym.One {
			at--
		}
		list = slices.Insert(list, at, secondAxisBatchings(inputs)...)
	}
	whole := newBatching(inputs, 0)
	whole.reading, whole.widest = oneItem, true
	if hasInnerBatchOfOne(inputs) {
		whole.reading = innerBatch
	}
	return append(list, whole), err
}

func hasDynamicAxis(inputs []input) bool {
	return slices.ContainsFunc(inputs, func(in input) bool { return !in.shape.Size().IsFixed() })
}

// hasInnerBatchOfOne reports whether each input begins with a batch of 1 or has
// one before its features, and some input has it there alone: [1,4] and [2,1,8].
func hasInnerBatchOfOne(inputs []input) (found bool) {
	for _, in := range inputs {
		switch s := in.shape; {
		case len(s) < 2 || s[0] == sym.One:
		case s[len(s)-2] == sym.One:
			found = true
		default:
			return false
		}
	}
	return found
}

// isWorthTrying reports whether b may load a model that has been refused as it is declared.
func (b *batching) isWorthTrying(refusal error) bool {
	if b.reading == tracedForOne {
		_, forOne := errors.AsType[onlyForOneBatch](refusal)
		return forOne
	}
	return b.reading == innerBatch || b.reading == batchSecond || errors.Is(refusal, sym.ErrMixesRows)
}

// narrowestFirst lists the batchings in which the batch is the first axes, or says why there is none.
func narrowestFirst(inputs []input, r reading) (list []batching, err error) {
	rank := 0
	for _, in := range inputs {
		rank = max(rank, len(in.shape))
	}
	most, least := rank-1, 1
	if rank <= 1 {
		// A vector is one row, unless its length is left open.
		most, least = 0, 0
		if hasDynamicAxis(inputs) {
			most = 1
		}
	}
	for leading := most; leading >= least; leading-- {
		err = fail.Catch(func() {
			b := newBatching(inputs, leading)
			b.reading = r
			list = append(list, b)
		})
	}
	if len(list) == 0 {
		return nil, err
	}
	list[len(list)-1].widest = true
	return list, nil
}

// newBatching takes so many leading axes for the batch.
func newBatching(inputs []input, leading int) batching {
	first := batchInput(inputs, leading)
	b := batching{batch: first.shape[:leading]}
	for _, in := range inputs {
		s := in.shape
		switch {
		case len(s) >= leading && slices.Equal(s[:leading], b.batch):
			if !s[leading:].Size().IsFixed() {
				panic(fail.Unsupported("input %.80q has shape %v: export the model with a fixed number of features", in.name, s))
			}
			b.inputs = append(b.inputs, sym.Placement{Shape: s, Width: s[leading:].Count(), Outer: 1})
		case b.shares(s):
			b.inputs = append(b.inputs, sym.Whole(s))
		default:
			panic(fail.Unsupported("inputs %.80q %v and %.80q %v have no batch axis in common", first.name, first.shape, in.name, s))
		}
	}
	return b
}

// batchInput returns the input whose leading axes are the batch: the first with
// dynamic ones, or else the first with several rows.
func batchInput(inputs []input, leading int) input {
	weight := func(in input) int {
		switch {
		case !in.shape[:leading].Size().IsFixed():
			return 3
		case in.shape[:leading].Size() != sym.One && len(in.shape) > 1:
			return 2
		case len(in.shape) > 1:
			return 1
		}
		return 0
	}
	long := slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return len(in.shape) < leading })
	return slices.MaxFunc(long, func(a, b input) int { return cmp.Compare(weight(a), weight(b)) })
}

// shares reports whether an input of shape s that lacks the batch serves all rows, as one user does many items.
func (b *batching) shares(s sym.Shape) bool {
	rows := b.batch.Size()
	switch {
	case !s.Size().IsFixed() || len(s) > 1 && s[0] != sym.One:
		return false
	case len(b.batch) > 1 && rows != sym.One:
		return !rows.IsFixed() && b.batch[0] == sym.One
	}
	return len(b.batch) == 1 || len(s) <= 1
}

// beginsWithBatch reports whether the first axis of s is as long as a batch that the file fixes above 1.
func (b *batching) beginsWithBatch(s sym.Shape) bool {
	return len(b.batch) == 1 && len(s) > 0 && s[0] == b.batch[0] && s[0].IsFixed() && s[0] != sym.One
}

// checkNotBatch refuses arithmetic along nothing but a batch axis that the file
// fixes at 1. It would do no harm there, but only makes sense for several rows.
func (l *lowerer) checkNotBatch(x *tensor, axes ...int) {
	batchOfOne := len(l.batch) > 0 && l.batch[0] == sym.One
	if batchOfOne && l.scope.parent == nil && !x.isConstant() && slices.Equal(axes, []int{0}) && x.Rank() > 1 && x.Shape[0] == sym.One {
		panic(fail.With(errAlongBatch))
	}
}

// forBatchOfOne fixes the first axis of each input at 1 where it is dynamic.
func forBatchOfOne(inputs []input) []input {
	inputs = slices.Clone(inputs)
	for i, in := range inputs {
		if len(in.shape) > 0 && !in.shape[0].IsFixed() {
			inputs[i].shape = in.shape.Replaced(0, sym.One)
		}
	}
	return inputs
}
