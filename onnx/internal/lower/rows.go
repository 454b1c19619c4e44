package lower

import (
	"cmp"
	"slices"
)

// A layout is one way to see the inputs as rows.
type layout struct {
	batch  shape       // the leading axes, which count rows
	inputs []placement // of each input
	widest bool        // no other layout is left to try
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

// checkNotBatch refuses arithmetic along nothing but a batch axis that the file
// fixes at 1. It would do no harm there, but only makes sense for several rows.
func (l *lowerer) checkNotBatch(x *tensor, axes ...int) {
	batchOfOne := len(l.batch) > 0 && l.batch[0] == one
	if batchOfOne && l.scope.parent == nil && !x.isConstant() && slices.Equal(axes, []int{0}) && x.rank() > 1 && x.shape[0] == one {
		panic(mixesRows)
	}
}

// oneRow is the layout in which the inputs have no batch.
func oneRow(inputs []input) layout {
	l := newLayout(inputs, 0)
	l.widest = true
	return l
}
