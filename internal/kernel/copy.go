package kernel

import "github.com/fastforward/fastforward/dot"

// A Span is a run of columns that is copied from one value to another.
type Span struct {
	From, To, Length int
	Repeat           int // how many times each element is written
}

// A Copy moves spans of each row of one value into the rows of another.
type Copy[T dot.Float] struct {
	spans              []Span
	dstWidth, srcWidth int
}

// NewCopy prepares a copy between rows of the given widths.
func (s *Set[T]) NewCopy(spans []Span, dstWidth, srcWidth int) *Copy[T] {
	return &Copy[T]{spans, dstWidth, srcWidth}
}

// Run writes the spans' columns of dst, bit for bit. src has as many rows, or one that serves for all.
func (c *Copy[T]) Run(dst, src []T, rows int) {
	srcStride := c.srcWidth
	if len(src) == c.srcWidth {
		srcStride = 0
	}
	for r := range rows {
		for _, span := range c.spans {
			for i := range span.Length * span.Repeat {
				dst[r*c.dstWidth+span.To+i] = src[r*srcStride+span.From+i/span.Repeat]
			}
		}
	}
}
