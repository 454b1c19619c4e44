package plan

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// An attention computes a strip one head and a few queries at a time, in planes:
// matrices with a row for each query and a column for each key, which stay in the cache.
//
// Whole, it is the scores, any arithmetic on them, the softmax and the mix of
// values. Each part can also stand alone, and then reads or writes ordinary values.
type attention[T dot.Float] struct {
	kernels *kernel.Set[T]
	heads   int

	queries, keys value
	size          int // of their heads, or 0 if there are no Scores
	scores        int // the plane that they go to

	lines      []value // what is the same for all queries: a constant, or a value for each row or key
	operations []planeOperation[T]
	planes     int
	result     planeOperand

	values    value
	valueSize int // of their heads, or 0 if there is no Mix
	dst       value
}

// A planeOperand is a plane, or one of the lines, or a value of pairs with one element for all heads.
type planeOperand struct {
	kind  operandKind
	index int
	pairs value
}

type operandKind uint8

const (
	inPlane operandKind = iota
	inLine
	inPairs
)

// A planeOperation computes a plane. With the kind Gather, it takes the head's element from a value of pairs.
type planeOperation[T dot.Float] struct {
	kind     graph.Kind
	operator kernel.Operator
	function ending[T]
	plane    int
	operands [3]planeOperand
}

// headMemory is what a worker needs for one head.
type headMemory[T dot.Float] struct {
	keys, values kernel.Factor[T]
	planes       []T // and after them the lines
	planeWords   int
}

// planeQueries returns how many queries keep two planes in the level-1 cache, but at least enough for the tiles.
func planeQueries(keys int) int { return max(4096/keys/minTaskRows, 2) * minTaskRows }

func (a *attention[T]) run(w *Worker[T], s strip) {
	switch {
	case s.inner == 0 && a.valueSize > 0:
		clear(w.ofRow(a.dst, s.row)[s.first*a.dst.width:][:s.outer*a.dst.width])
	case s.inner == 0:
	case w.group == nil || !w.group.shareHeads(a, s):
		for head := range a.heads {
			a.runHead(w, &w.head, s, head)
		}
	}
}

// runHead reads and writes the places of w, which may be another goroutine's worker than that of m.
func (a *attention[T]) runHead(w *Worker[T], m *headMemory[T], s strip, head int) {
	height := min(planeQueries(s.inner), s.outer)
	m.planeWords = kernel.Padded[T](height * s.inner)
	m.planes = grown(m.planes, a.planes*m.planeWords+len(a.lines)*kernel.Padded[T](s.inner))
	if a.size > 0 {
		m.keys.Pack(a.kernels, a.head(w, a.keys, a.size, s.row, head), a.size, s.inner, a.keys.width, true)
	}
	if a.valueSize > 0 {
		m.values.Pack(a.kernels, a.head(w, a.values, a.valueSize, s.row, head), s.inner, a.valueSize, a.values.width, false)
	}
	for i, v := range a.lines {
		if line, x := a.line(m, i, s), a.head(w, v, 1, s.row, head); v.axis == 0 {
			repeat(line, x[:1])
		} else {
			takeColumn(line, x, v.width)
		}
	}
	for first := 0; first < s.outer; first += height {
		a.runPlanes(w, m, s, head, first, min(height, s.outer-first))
	}
}

// runPlanes computes some of a strip's queries, from the first on.
func (a *attention[T]) runPlanes(w *Worker[T], m *headMemory[T], s strip, head, first, queries int) {
	plane := func(i int) []T { return m.planes[i*m.planeWords:][:queries*s.inner] }
	read := func(o *planeOperand) []T {
		switch o.kind {
		case inLine:
			return a.line(m, o.index, s)
		case inPairs:
			return w.ofRow(o.pairs, s.row)[first*s.inner*o.pairs.width:][:queries*s.inner*o.pairs.width]
		}
		return plane(o.index)
	}
	if a.size > 0 {
		stride := a.queries.width
		m.keys.Multiply(plane(a.scores), a.head(w, a.queries, a.size, s.row, head)[(s.first+first)*stride:], queries, s.inner, stride)
	}
	for i := range a.operations {
		switch op := &a.operations[i]; op.kind {
		case graph.Gather:
			takeColumn(plane(op.plane), read(&op.operands[0])[head/(a.heads/op.operands[0].pairs.width):], op.operands[0].pairs.width)
		case graph.SoftmaxSteps:
			a.kernels.Normalize(kernel.Softmax, plane(op.plane), read(&op.operands[0]), s.inner, queries, 0)
		case graph.Apply:
			a.kernels.Apply(op.function.function, plane(op.plane), read(&op.operands[0]), op.function.a, op.function.b)
		default:
			a.kernels.Combine(op.operator, plane(op.plane), read(&op.operands[0]), read(&op.operands[1]), read(&op.operands[2]), s.inner)
		}
	}
	if out, stride := w.ofRow(a.dst, s.row), a.dst.width; a.valueSize > 0 {
		m.values.Multiply(out[(s.first+first)*stride+head*a.valueSize:], read(&a.result), queries, stride, s.inner)
	} else {
		putColumn(out[first*s.inner*stride+head:], read(&a.result), stride)
	}
}

// head returns a row's part of v from the head on that serves one of the attention's.
func (a *attention[T]) head(w *Worker[T], v value, size, row, head int) []T {
	return w.ofRow(v, row)[head/(a.heads/(v.width/size))*size:]
}

func (a *attention[T]) line(m *headMemory[T], i int, s strip) []T {
	return m.planes[a.planes*m.planeWords+i*kernel.Padded[T](s.inner):][:s.inner]
}

func (a *attention[T]) flops(s strip) int64 {
	const softmax = 32 // takes about as long as this many multiplications and additions
	return int64(s.outer) * int64(s.inner) * int64(a.heads) * int64(2*(a.size+a.valueSize)+softmax)
}

func takeColumn[T dot.Float](dst, src []T, stride int) {
	for i := range dst {
		dst[i] = src[i*stride]
	}
}

func putColumn[T dot.Float](dst, src []T, stride int) {
	for i, x := range src {
		dst[i*stride] = x
	}
}
