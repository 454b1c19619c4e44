package kernels

import "github.com/fastforward/fastforward/asm/vector"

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

// copySpans takes one span through all the rows, so that its branches repeat.
func copySpans(b *vector.Builder) {
	span := b.Arg("spans")
	start := func(base, field string) vector.Int {
		p := fieldOf(b, spanRecord, span, field)
		b.Scale(p, b.Size)
		b.AddInt(p, b.Arg(base))
		return p
	}
	b.Repeat(b.Arg("count"), func() {
		eachRowOf(b, start("dst", "To"), start("src", "From"), func(dst, src vector.Int) {
			copyElements(b, dst, src, fieldOf(b, spanRecord, span, "Length"))
		})
		b.Advance(span, spanRecord.Bytes())
	})
	b.Return()
}

func copyElements(b *vector.Builder, dst, src, n vector.Int) {
	sweep(b, n, []vector.Int{dst, src}, func(c cursor) { c.write(dst, c.read(src)) })
}

// stretch writes each element of each row repeat times.
func stretch(b *vector.Builder) {
	eachRowOf(b, b.Arg("dst"), b.Arg("src"), func(dst, src vector.Int) {
		b.Repeat(b.Arg("length"), func() {
			element, p := b.Element(vector.At(src, 0)), b.Copy(dst)
			sweep(b, b.Arg("repeat"), []vector.Int{p}, func(c cursor) { c.write(p, element) })
			skipAhead(b, dst, "repeat", 1)
			b.Advance(src, b.Size)
		})
	})
	b.Return()
}
