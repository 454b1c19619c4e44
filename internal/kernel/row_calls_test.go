package kernel

import (
	"testing"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/testkit"
)

// rowJobs run every method of rowKernels on operands that are far too large for one call.
func rowJobs(s *Set[float32]) map[string]func() {
	const n = 1 << 18
	dst, x, w := make([]float32, n), testkit.Values[float32](1, n), new(Workspace[float32])
	huge, zeros := mapEach(x, func(v float32) float32 { return v * 1e30 }), make([]float32, n)
	copyOf := func(width, srcWidth int, spans ...Span) func() {
		c := s.NewCopy(spans, width, srcWidth)
		return func() { c.Run(dst, x[:n/width*srcWidth], n/width) }
	}
	var manySpans []Span
	for i := 0; i < n; i += 128 {
		manySpans = append(manySpans, Span{From: i, To: i, Length: 128, Repeat: 1})
	}
	pairs := s.NewProductSums(make([]int, n/64), make([]int, n/64), 64, 64, 64)
	down, across := gridStarts(n/64, 8, 16)
	grid := s.NewProductSums(down, across, 16, n, n)
	shape := &RowShape{Unchanged, MaxFetchLength, 4 * MaxFetchLength}
	return map[string]func(){
		"fetch": func() {
			f := Fetcher[float32]{Set: s}
			list := f.Send(nil)
			for i := 0; i < n; i += MaxFetchLength {
				if list = append(list, Fetch[float32]{&dst[i], unsafe.Pointer(&x[i]), nil, shape}); len(list) == cap(list) {
					list = f.Send(list)
				}
			}
			f.Finish(list)
		},
		"product sums":         func() { pairs.Run(dst[:n/64], x[:64], x[:64], w) },
		"grid of product sums": func() { grid.Run(dst[:len(down)], x, x, w) },
		"apply":                func() { s.Apply(ReLU, dst, x, 0, 0) },
		"sine":                 func() { s.Apply(Sin, dst[:n/8], huge, 0, 0) },
		"combine":              func() { s.Combine(Add, dst, x, x, x, 8) },
		"combine narrow rows":  func() { s.Combine(Add, dst, x, x[:2], x, 2) },
		"combine wide rows":    func() { s.Combine(Add, dst, x, x[:n/2], x, n/2) },
		"affine narrow rows":   func() { s.Affine(dst, x, x[:3*4], false) },
		"affine one row":       func() { s.Affine(dst[:n/4], x, x[:3*n/4], false) },
		"wide LSTM":            func() { s.StepLSTM(&LSTMCell{Hidden: n / 4}, dst[:n/2], x, x, x) },
		"narrow LSTM":          func() { s.StepLSTM(&LSTMCell{Hidden: 2}, dst[:n/2], x, x, x) },
		"softmax narrow rows":  func() { s.Normalize(Softmax, dst, x, 2, n/8, 0) },
		"softmax":              func() { s.Normalize(Softmax, dst, x, 100, n/400, 0) },
		"log softmax one row":  func() { s.Normalize(LogSoftmax, dst, x, n/4, 1, 0) },
		"standardize huge row": func() { s.Normalize(Standardize, dst, huge, n/4, 1, 0) },
		"sum narrow rows":      func() { s.Reduce(Sum, dst[:n/16], x, 16, 1) },
		"largest":              func() { s.Reduce(Largest, dst[:n/16], x, 16, 1) },
		"sum one row":          func() { s.Reduce(Sum, dst[:1], x, n, 1) },
		"sum across many":      func() { s.ReduceAcross(Sum, dst[:2], x, n/2, 2, 1) },
		"sum across wide":      func() { s.ReduceAcross(Sum, dst[:n/64], x, 64, n/64, 1) },
		"argmax":               func() { s.TopK(dst[:n/8], x, 16, 1) },
		"best of one row":      func() { s.TopK(dst[:6], zeros, n, 3) },
		"deep product":         func() { s.MatMul(dst[:8*9], x, x, 8, n/32, 9, true, w) },
		"tall product":         func() { s.MatMul(dst[:n/8], x, x, n/16, 8, 2, false, w) },
		"deep dot product":     func() { s.MatMul(dst[:1], x, x, 1, n, 1, false, w) },
		"many dot products":    func() { s.MatMul(dst[:n/4], x, x, 1, 4, 1, false, w) },
		"transpose":            func() { s.Transpose(dst, x, 512, 512, 512, 512) },
		"copy windows":         func() { s.CopyRows(dst, x, n/8, 8, 8, 1) },
		"copy many rows":       copyOf(8, 8, Span{Length: 8, Repeat: 1}),
		"copy many spans":      copyOf(n, n, manySpans...),
		"stretch many rows":    copyOf(8, 1, Span{Length: 1, Repeat: 8}),
		"stretch one element":  copyOf(n, 1, Span{Length: 1, Repeat: n}),
		"stretch one row":      copyOf(n, n/4, Span{Length: n / 4, Repeat: 4}),
	}
}

// countRowCalls replaces the kernels that rowJobs use by ones that also report the elements of each call.
func countRowCalls(s *Set[float32], see func(elements int)) {
	k := s.rowKernels
	for f := range s.functions {
		s.functions[f] = func(dst, src *float32, n int, a, b float32) { see(n); k.functions[f](dst, src, n, a, b) }
	}
	for op := range s.operators {
		s.operators[op] = func(dst, a, b, c *float32, width, rows, aStride, bStride, cStride int) {
			see(width * rows)
			k.operators[op](dst, a, b, c, width, rows, aStride, bStride, cStride)
		}
	}
	for f := range s.rowFunctions {
		s.rowFunctions[f] = func(dst, src *float32, width, rows, stride int, a float32) int {
			see(width * rows)
			return k.rowFunctions[f](dst, src, width, rows, stride, a)
		}
	}
	s.affine = func(_, _, _, _, _ *float32, width, rows int) { see(width * rows) }
	s.lstmCell = func(_, _, _, _, _ *float32, n, _, _, _, _ int) { see(5 * n) }
	s.packed[Softmax] = func(_, _ *float32, _, rows, _, lanes int) int { see(rows * lanes); return 0 }
	s.across[Sum] = func(_, _ *float32, columns, group, _, _ int, _ float32) { see((columns + 15) / 16 * group) }
	s.sumShortRows = func(_, _ *float32, width, rows int, _ float32) { see(width * rows) }
	s.productSums = func(_, _, _ *float32, _ *runPair, count, length, _ int) { see(count * length) }
	s.stripSums = func(_, _, _ *float32, rows, lines, _, _ int) { see(rows * lines * 16) }
	s.fetch = func(_, _ *Fetch[float32], _, count int) { see(count * MaxFetchLength) }
	s.skipUpTo = func(src *float32, n int, bound float32) int { see(n); return k.skipUpTo(src, n, bound) }
	s.chains = func(_, _, _ *float32, count, depth, _, _, _ int) { see(count * depth) }
	s.strips[0] = func(_, _, _ *float32, rows, depth, _, _, _, _, _ int) { see(rows * depth) }
	s.strips[1] = s.strips[0]
	s.transposeStrip = func(_, _ *float32, rows, depth, _ int) { see(rows * depth) }
	s.transpose = func(_, _ *float32, rows, columns, _, _ int) { see(rows * columns) }
	s.stretch = func(_, _ *float32, length, repeat, rows, _, _ int) { see(length * repeat * rows) }
	s.copySpans = func(_, _ *float32, spans *Span, count, rows, _, _ int) {
		length := 0
		for _, span := range unsafe.Slice(spans, count) {
			length += span.Length
		}
		see(length * rows)
	}
}

// The runtime cannot stop a goroutine inside assembly, so no call may be long, nor many follow without preempt.
func TestRowKernelCallsAreShort(t *testing.T) {
	const limit = 16384 // not the package's constants, or raising them would pass
	var longestCall, longestStretch, stretch int
	watchPreempt = func() { stretch = 0 }
	defer func() { watchPreempt = nil }()
	for _, p := range testkit.Paths(t) {
		s := For[float32](p)
		countRowCalls(s, func(elements int) {
			stretch += elements
			longestCall, longestStretch = max(longestCall, elements), max(longestStretch, stretch)
		})
		for name, job := range rowJobs(s) {
			longestCall, longestStretch, stretch = 0, 0, 0
			job()
			plainGo := p == dot.Generic && (name == "deep product" || name == "tall product")
			if longestCall > limit || longestStretch > 3*limit || longestCall == 0 && !plainGo {
				t.Errorf("%s on %v: up to %d elements in a call, and %d without preempt", name, p, longestCall, longestStretch)
			}
		}
	}
}

func TestLongSpansAreCopiedInPieces(t *testing.T) {
	const n, piece = 1 << 18, 16384
	chances := 0
	watchPreempt = func() { chances++ }
	defer func() { watchPreempt = nil }()
	For[float32](testkit.Paths(t)[0]).NewCopy([]Span{{Length: n, Repeat: 1}}, n, n).Run(make([]float32, n), make([]float32, n), 1)
	if chances < n/piece {
		t.Errorf("%d elements were copied with %d chances to preempt", n, chances)
	}
}

func TestRowKernelsDoNotAllocate(t *testing.T) {
	for name, job := range rowJobs(For[float32](testkit.Paths(t)[0])) {
		if n := testkit.Allocations(1, job); n != 0 {
			t.Errorf("%s allocates %d times", name, n)
		}
	}
}
