package kernels

import "github.com/fastforward/fastforward/asm/vector"

// ifAtLeast runs then if x is at least n, and otherwise the other.
func ifAtLeast(b *vector.Builder, x vector.Int, n int, then, otherwise func()) {
	done := b.NewLabel("done")
	b.Unless(x, vector.Less, n, func() {
		then()
		b.Jump(done)
	})
	otherwise()
	b.Mark(done)
}

// A part is a count of leading lanes that, unlike a tail, may be all of them.
type part struct {
	b     *vector.Builder
	count vector.Int
	tail  vector.Tail
}

func newPart(b *vector.Builder, count vector.Int) part { return part{b, count, b.NewTail(count)} }

func (p part) load(dst vector.Reg, a vector.Addr) {
	ifAtLeast(p.b, p.count, p.b.Lanes, func() { p.b.Load(dst, a) }, func() { p.b.LoadTail(dst, a, p.tail) })
}

func (p part) store(v vector.Reg, a vector.Addr) {
	ifAtLeast(p.b, p.count, p.b.Lanes, func() { p.b.Store(a, v) }, func() { p.b.StoreTail(a, v, p.tail) })
}

var spanRecord = &vector.Record{Type: "Span", Fields: []string{"From", "To", "Length", "Repeat"}}

// copyKernels returns the parts of kernel.Copy and kernel.Fetcher.
func copyKernels() []Kernel {
	return []Kernel{{
		Name: "copySpans", Slot: "copySpans", Describe: copySpans,
		Params: recordParams([]string{"dst", "src"}, spanRecord.Params("spans"), []string{"count", "rows", "dstStride", "srcStride"}),
	}, {
		Name: "stretch", Slot: "stretch", Describe: stretch,
		Params: params([]string{"dst", "src"}, []string{"length", "repeat", "rows", "dstStride", "srcStride"}, nil),
	}, {
		Name: "fetch", Slot: "fetch", Describe: fetch,
		Params: recordParams(nil, fetchRecord.Params("later", "now"), []string{"laterCount", "nowCount"}),
	}}
}

// eachRowOf visits copies of two pointers in each of the rows, and uses the pointers up.
func eachRowOf(b *vector.Builder, dst, src vector.Int, visit func(dst, src vector.Int)) {
	dstStride, srcStride := b.ByteArg("dstStride"), b.ByteArg("srcStride")
	b.Repeat(b.Arg("rows"), func() {
		visit(b.Copy(dst), b.Copy(src))
		b.AddInt(dst, dstStride)
		b.AddInt(src, srcStride)
	})
}

// copySpans takes one span through all the rows, so that its branches repeat.
func copySpans(b *vector.Builder) {
	span := b.Arg("spans")
	start := func(base, field string) vector.Int {
		p := b.LoadWord(spanRecord.Field(span, 0, field))
		b.Scale(p, b.Size)
		b.AddInt(p, b.Arg(base))
		return p
	}
	b.Repeat(b.Arg("count"), func() {
		eachRowOf(b, start("dst", "To"), start("src", "From"), func(dst, src vector.Int) {
			sweep(b, b.LoadWord(spanRecord.Field(span, 0, "Length")), []vector.Int{dst, src}, func(c cursor) { c.write(dst, c.read(src)) })
		})
		b.Advance(span, spanRecord.Bytes())
	})
	b.Return()
}

func stretch(b *vector.Builder) {
	eachRowOf(b, b.Arg("dst"), b.Arg("src"), func(dst, src vector.Int) {
		b.Repeat(b.Arg("length"), func() {
			element := b.NewReg()
			b.Broadcast(element, vector.At(src, 0))
			p := b.Copy(dst)
			sweep(b, b.Arg("repeat"), []vector.Int{p}, func(c cursor) { c.write(p, vector.Of(element)) })
			skipAhead(b, dst, "repeat", 1)
			b.Advance(src, b.Size)
		})
	})
	b.Return()
}

// laneNumbers returns 0, 1, 2, …
func laneNumbers(b *vector.Builder) vec {
	var numbers []byte
	for i := range rowSumBytes / b.Size {
		numbers = vector.AppendLane(numbers, b.BitsOf(float64(i)), b.Size)
	}
	return b.Read(vector.At(b.Table(map[int]string{4: "laneNumbers32", 8: "laneNumbers64"}[b.Size], numbers), 0))
}

func floatOf(b *vector.Builder, x vector.Int) vec {
	return b.Eval(func(dst vector.Reg) { b.FromInt(dst, x) })
}

// laneOrder prepares for permuted, from whole numbers. Adding a large number leaves them in the low bits.
func laneOrder(b *vector.Builder, lanes vec) vector.Order {
	return b.NewOrder(b.Reg(b.Add(lanes, b.Const(b.ByType(0x1p23, 0x1p52)))), 1)
}

func permuted(b *vector.Builder, v vec, o vector.Order) vec {
	return b.Eval(func(dst vector.Reg) { b.Permute(dst, []vector.Reg{b.Reg(v)}, o) })
}
