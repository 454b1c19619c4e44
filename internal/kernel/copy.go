package kernel

import (
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// A Span is a run of columns that is copied from one value to another.
type Span struct {
	From, To, Length int
	Repeat           int // how many times each element is written
}

// A spansKernel copies the given count of spans, which do not repeat.
type spansKernel[T dot.Float] func(dst, src *T, spans *Span, count, rows, dstStride, srcStride int)

// A stretchKernel writes each of length elements of each row repeat times.
type stretchKernel[T dot.Float] func(dst, src *T, length, repeat, rows, dstStride, srcStride int)

const (
	maxScattered = 2   // up to this length, moving elements one by one beats a vector's tail
	maxShortSpan = 256 // beyond this length, the runtime's copy is worth a call
)

// A Copy moves spans of each row of one value into the rows of another. It
// keeps them apart by the fastest way to move each.
type Copy[T dot.Float] struct {
	set                *Set[T]
	dstWidth, srcWidth int
	rowsPerCall        int  // 0 if even one row is too much for a call
	oneCall            bool // all the spans are short

	scattered             []move
	short, long, repeated []Span
}

// A move is one column's way from src to dst.
type move struct{ from, to uint32 }

// NewCopy prepares a copy between rows of the given widths. No two spans may write one column.
func (s *Set[T]) NewCopy(spans []Span, dstWidth, srcWidth int) *Copy[T] {
	c, work := &Copy[T]{set: s, dstWidth: dstWidth, srcWidth: srcWidth}, 1
	for _, span := range spans {
		written := span.Length * span.Repeat
		switch {
		case min(span.From, span.To, span.Length, span.Repeat-1) < 0 || span.From+span.Length > srcWidth || span.To+written > dstWidth:
			panic("kernel: a span is outside its rows")
		case written <= maxScattered:
			for i := range written {
				c.scattered = append(c.scattered, move{uint32(span.From + i/span.Repeat), uint32(span.To + i)})
			}
			work += written
		case span.Repeat > 1:
			c.repeated = append(c.repeated, span)
			work += min(span.Length, maxElements) * Padded[T](min(span.Repeat, maxElements))
		case span.Length > maxShortSpan:
			c.long = append(c.long, span)
		default:
			c.short = append(c.short, span)
			work += Padded[T](span.Length)
		}
		work = min(work, maxElements+1)
	}
	c.rowsPerCall, c.oneCall = maxElements/work, len(c.short) > 0 && len(c.short) == len(spans)
	return c
}

// Run writes the spans' columns of dst, bit for bit. src has as many rows, or
// one that serves for all. The two do not overlap.
func (c *Copy[T]) Run(dst, src []T, rows int) {
	srcStride := c.srcWidth
	if len(src) == c.srcWidth {
		srcStride = 0
	}
	if c.oneCall && rows > 0 && rows <= c.rowsPerCall {
		c.set.copySpans(&dst[:rows*c.dstWidth][0], &src[:(rows-1)*srcStride+c.srcWidth][0], &c.short[0],
			len(c.short), rows, c.dstWidth, srcStride)
		return
	}
	for rows > 0 {
		count := min(rows, max(c.rowsPerCall, 1))
		preempt()
		c.runBlock(dst[:count*c.dstWidth], src[:(count-1)*srcStride+c.srcWidth], count, srcStride)
		dst, src, rows = dst[count*c.dstWidth:], src[count*srcStride:], rows-count
	}
}

func (c *Copy[T]) runBlock(dst, src []T, rows, srcStride int) {
	if len(c.scattered) > 0 {
		c.scatter(dst, src, rows, srcStride)
	}
	const spansPerCall = maxElements / maxShortSpan
	for i := 0; i < len(c.short); i += spansPerCall {
		if i > 0 {
			preempt()
		}
		c.set.copySpans(&dst[0], &src[0], &c.short[i], min(len(c.short)-i, spansPerCall), rows, c.dstWidth, srcStride)
	}
	for _, span := range c.long {
		for r := range rows {
			CopyLong(dst[r*c.dstWidth+span.To:][:span.Length], src[r*srcStride+span.From:])
		}
	}
	for _, span := range c.repeated {
		if c.rowsPerCall > 0 {
			c.set.stretch(&dst[span.To], &src[span.From], span.Length, span.Repeat, rows, c.dstWidth, srcStride)
			continue
		}
		inPieces[T](span.Length*span.Repeat, span.Repeat, func(first, length, i, repeat int) { // of the only row
			c.set.stretch(&dst[span.To+first*span.Repeat+i], &src[span.From+first], length, repeat, 1, 0, 0)
		})
	}
}

// CopyLong fills dst in pieces, because the runtime's copy cannot be preempted either.
func CopyLong[T dot.Float](dst, src []T) {
	for i := 0; i < len(dst); i += maxElements {
		preempt()
		copy(dst[i:min(i+maxElements, len(dst))], src[i:])
	}
}

func (c *Copy[T]) scatter(dst, src []T, rows, srcStride int) {
	r, size := 0, sizeOf[T]()
	for ; r+4 <= rows; r += 4 {
		scatterFour(&dst[r*c.dstWidth], &src[r*srcStride], c.scattered, c.dstWidth*size, srcStride*size)
	}
	for ; r < rows; r++ {
		scatterOne(&dst[r*c.dstWidth], &src[r*srcStride], c.scattered)
	}
}

// scatterOne and scatterFour trust the moves, which NewCopy has checked. Inlined, they would run out of registers.
//
//go:noinline
func scatterOne[T dot.Float](dst, src *T, moves []move) {
	for _, m := range moves {
		*bytesOn(dst, int(m.to)*sizeOf[T]()) = *bytesOn(src, int(m.from)*sizeOf[T]())
	}
}

// scatterFour reads each move once for four rows, which are the given bytes apart.
//
//go:noinline
func scatterFour[T dot.Float](dst, src *T, moves []move, dstBytes, srcBytes int) {
	for _, m := range moves {
		to, from := bytesOn(dst, int(m.to)*sizeOf[T]()), bytesOn(src, int(m.from)*sizeOf[T]())
		*to, *bytesOn(to, dstBytes) = *from, *bytesOn(from, srcBytes)
		to, from = bytesOn(to, 2*dstBytes), bytesOn(from, 2*srcBytes)
		*to, *bytesOn(to, dstBytes) = *from, *bytesOn(from, srcBytes)
	}
}

func bytesOn[T dot.Float](p *T, n int) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), n)) }
