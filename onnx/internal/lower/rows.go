package lower

import (
	"cmp"
	"slices"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

type input struct {
	name  string
	elem  ir.Type
	shape shape
}

// A layout is one way to see the inputs as rows.
type layout struct {
	batch  shape       // the leading axes, which count rows
	inputs []placement // of each input
	widest bool        // no other layout is left to try
}

func declaredInputs(g *ir.Graph) []input {
	features := layerWidths(g)
	var inputs []input
	for _, v := range g.Inputs {
		if err := catch(func() { inputs = append(inputs, input{v.Name, v.Type, inputShape(v, features[v.Name])}) }); err != nil {
			panic(invalid("input %.80q: %w", v.Name, err))
		}
	}
	if len(inputs) == 0 {
		panic(unsupported("the model has no input"))
	}
	return inputs
}

// layerWidths returns the number of features in each name that a layer reads.
func layerWidths(g *ir.Graph) map[string]int64 {
	stored := make(map[string]*ir.Tensor, len(g.Initializers))
	for i, t := range g.Initializers {
		stored[t.Name] = &g.Initializers[i]
	}
	widths := map[string]int64{}
	for _, n := range g.Nodes {
		if n.Op != "MatMul" && n.Op != "Gemm" || len(n.Inputs) < 2 {
			continue
		}
		if w := stored[n.Inputs[1]]; w != nil && len(w.Dims) == 2 {
			widths[n.Inputs[0]] = w.Dims[0]
			if (&attributes{list: n.Attributes}).flag("transB", false) {
				widths[n.Inputs[0]] = w.Dims[1]
			}
		}
	}
	return widths
}

// inputShape takes the number of features from a layer if the file leaves it open.
func inputShape(v ir.ValueInfo, features int64) shape {
	dims := slices.Clone(v.Dims)
	switch {
	case v.Type == ir.Undefined:
		panic(unsupported("it must be a tensor, not a sequence or a map"))
	case v.Type.Size() == 0 && v.Type != ir.String:
		panic(unsupported("it must be a tensor of numbers or text, not of %v", v.Type))
	case dims == nil && features == 0:
		panic(unsupported("it has no shape: export the model with the size of every axis but the batch"))
	case dims == nil:
		dims = []int64{ir.Dynamic, features}
	case len(dims) > 1 && dims[len(dims)-1] == ir.Dynamic && features > 0:
		dims[len(dims)-1] = features
	}
	s := fixedShape(dims)
	for axis, d := range dims {
		// Some converters write 0 for a batch of any size.
		if d == ir.Dynamic || d == 0 && axis == 0 && len(dims) > 1 {
			s[axis] = integer{n: 1, unknowns: 1 << axis}
		}
	}
	return s.checked()
}

// rowLayouts lists the possible layouts, narrowest rows first.
func rowLayouts(inputs []input) []layout {
	rank := 0
	for _, in := range inputs {
		rank = max(rank, len(in.shape))
	}
	most, least := rank-1, 1
	if rank <= 1 {
		// A vector is one row, unless its length is left open.
		most, least = rank, 0
		if !slices.ContainsFunc(inputs, func(in input) bool { return !in.shape.size().isFixed() }) {
			most = 0
		}
	}
	var layouts []layout
	var err error
	for leading := most; leading >= least; leading-- {
		err = catch(func() { layouts = append(layouts, newLayout(inputs, leading)) })
	}
	if len(layouts) == 0 {
		check(err)
	}
	layouts[len(layouts)-1].widest = true
	return layouts
}

func newLayout(inputs []input, leading int) layout {
	first := batchInput(inputs, leading)
	l := layout{batch: first.shape[:leading]}
	for _, in := range inputs {
		s := in.shape
		switch {
		case len(s) >= leading && slices.Equal(s[:leading], l.batch):
			if !s[leading:].size().isFixed() {
				panic(unsupported("input %.80q has shape %v: export the model with a fixed number of features", in.name, s))
			}
			l.inputs = append(l.inputs, placement{s, s[leading:].count(), 1})
		case l.shares(s):
			l.inputs = append(l.inputs, whole(s))
		default:
			panic(unsupported("inputs %.80q %v and %.80q %v have no batch axis in common", first.name, first.shape, in.name, s))
		}
	}
	return l
}

// batchInput returns the input whose leading axes are the batch: the first with
// dynamic ones, or else the first with several rows.
func batchInput(inputs []input, leading int) input {
	weight := func(in input) int {
		switch {
		case len(in.shape) < leading:
			return 0
		case !in.shape[:leading].size().isFixed():
			return 3
		case in.shape[:leading].size() != one && len(in.shape) > 1:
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
func (l *layout) shares(s shape) bool {
	rows := l.batch.size()
	switch {
	case !s.size().isFixed() || len(s) > 1 && s[0] != one:
		return false
	case len(l.batch) > 1 && rows != one:
		return !rows.isFixed() && l.batch[0] == one
	}
	return len(l.batch) == 1 || len(s) <= 1
}

// spread places a tensor that is the same in all rows, but whose shape has the batch in it.
func (l *layout) spread(s shape) placement {
	width, ok := s.size().over(l.batch.size())
	if !ok || !width.isFixed() {
		panic(mixesRows)
	}
	p := placement{s, int(width.n), 1}
	if s.size().isFixed() {
		return p
	}
	beforeDynamic := func(s shape) integer {
		return s[:slices.IndexFunc(s, func(d integer) bool { return !d.isFixed() })].size()
	}
	if runs, ok := beforeDynamic(s).over(beforeDynamic(l.batch)); ok && width.n%runs.n == 0 {
		p.runs = int(runs.n)
	}
	return p
}

// beginsWithBatch reports whether the first axis of s is as long as a batch that the file fixes above 1.
func (l *layout) beginsWithBatch(s shape) bool {
	return len(l.batch) == 1 && len(s) > 0 && s[0] == l.batch[0] && s[0].isFixed() && s[0] != one
}

// checkNotBatch refuses arithmetic along a batch axis that the file fixes at 1.
// It would do no harm there, but in the original network it mixes rows.
func (l *lowerer) checkNotBatch(x *tensor, axes ...int) {
	batchOfOne := len(l.batch) > 0 && l.batch[0] == one
	if batchOfOne && l.scope.parent == nil && !x.isConstant() && slices.Contains(axes, 0) && x.shape[0] == one {
		panic(mixesRows)
	}
}

// forBatchOfOne fixes the first axis of each input at 1 where it is dynamic.
func forBatchOfOne(inputs []input) []input {
	inputs = slices.Clone(inputs)
	for i, in := range inputs {
		if len(in.shape) > 0 && !in.shape[0].isFixed() {
			inputs[i].shape = in.shape.replaced(0, one)
		}
	}
	return inputs
}
