package kernel

import "github.com/fastforward/fastforward/dot"

type affineKernel[T dot.Float] func(dst, src, shift, scale, offset *T, width, rows int)

// Affine sets dst to (src + shift) × scale + offset, rounding after each
// operation, and then applies ReLU if asked. terms holds a row of each of the three.
func (s *Set[T]) Affine(dst, src, terms []T, relu bool) {
	width, kernel := len(terms)/3, s.affine
	if relu {
		kernel = s.affineReLU
	}
	src = src[:len(dst)]
	switch {
	case len(dst) == width && width <= maxElements:
		kernel(&dst[0], &src[0], &terms[0], &terms[width], &terms[2*width], width, 1)
	case s.worthJoining(len(dst), width):
		kernel.runJoined(dst, src, terms, width)
	default:
		kernel.run(dst, src, terms, width)
	}
}

func (kernel affineKernel[T]) run(dst, src, terms []T, width int) {
	inPieces[T](len(dst), width, func(r, rows, i, n int) {
		kernel(&dst[r*width+i], &src[r*width+i], &terms[i], &terms[width+i], &terms[2*width+i], n, rows)
	})
}

func (kernel affineKernel[T]) runJoined(dst, src, terms []T, width int) {
	var memory [3 * maxJoinedWidth]T
	joined := joinedWidth[T](width)
	for i := range 3 {
		repeated(memory[i*joined:][:joined], terms[i*width:][:width])
	}
	kernel.run(dst, src, onStack(memory[:3*joined]), joined)
}
