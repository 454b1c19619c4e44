package kernel

import (
	"math"

	"github.com/fastforward/fastforward/dot"
)

// A RowFunction computes from all the elements of a row. Some take a parameter a.
type RowFunction uint8

// The row functions. Sum and Largest give one element for each row.
const (
	Softmax     RowFunction = iota
	LogSoftmax              // x - log Σ exp(x)
	Standardize             // (x - mean) / sqrt(variance + a)
	Sum                     // divided by a
	Largest
	firstLargest // gives Largest and then its first position
	rowFunctionCount
)

// A rowKernel computes rows that start stride elements apart. Standardize stops
// at a row whose variance is not finite, and returns the rows left, that one included.
type rowKernel[T dot.Float] func(dst, src *T, width, rows, stride int, a T) (left int)

// A packedKernel is a rowKernel for a width of up to half a vector. Each of its
// rows is really several, side by side in the given number of lanes.
type packedKernel[T dot.Float] func(dst, src *T, width, rows, stride, lanes int) (left int)

// MaxRowWidth is the widest row that one call takes. Wider rows are cut into
// blocks of this width, which makes it part of the order of summation.
const MaxRowWidth = 16384

// rowsPerCall counts the folds of a row as 32 elements, which take about as long.
func rowsPerCall(width int) int { return max(1, MaxRowWidth/(width+32)) }

// Normalize applies Softmax, LogSoftmax or Standardize to each of the rows of
// src. The slices are the same or do not overlap.
func (s *Set[T]) Normalize(f RowFunction, dst, src []T, width, rows int, a T) {
	dst, src = dst[:rows*width], src[:rows*width]
	switch {
	case width > MaxRowWidth:
		for at := 0; at < len(dst); at += width {
			s.normalizeWide(f, dst[at:at+width], src[at:at+width], a)
		}
	case rows == 1:
		if s.rowFunctions[f](&dst[0], &src[0], width, 1, width, a) != 0 {
			s.standardizeHuge(dst, src, a)
		}
	case 2*width <= s.lanes && s.packed[f] != nil:
		lanes := s.lanes / width * width
		s.inTurns(dst, src, lanes, func(at, rows, stride int) { s.packed[f](&dst[at], &src[at], width, rows, stride, lanes) })
		if rest := len(dst) % lanes; rest > 0 {
			s.packed[f](&dst[len(dst)-rest], &src[len(dst)-rest], width, 1, 0, rest)
		}
	default:
		s.inTurns(dst, src, width, func(at, rows, stride int) {
			for rows > 0 {
				left := s.rowFunctions[f](&dst[at], &src[at], width, rows, stride, a)
				if at += (rows - left) * stride; left > 0 {
					s.standardizeHuge(dst[at:at+width], src[at:at+width], a)
				}
				at, rows = at+stride, left-1
			}
		})
	}
}

// inTurns shares the whole rows of dst between calls. A load must wait for a
// masked store to the same 64 bytes, even to other lanes, which makes rows in
// place four times as slow on AVX-512. There, neighbours go to different calls:
// with four rows in 64 bytes, one takes rows 0, 4, 8, … and the next 1, 5, 9, …
func (s *Set[T]) inTurns(dst, src []T, width int, call func(at, rows, stride int)) {
	rows, most, turns := len(dst)/width, rowsPerCall(width), 1
	if s.path == dot.AVX512 && rows > 0 && &dst[0] == &src[0] {
		turns = (Padded[T](width) + width - 1) / width
	}
	for r := 0; r < rows; r += most {
		count := min(rows-r, most)
		for turn := range min(turns, count) {
			preempt()
			call((r+turn)*width, (count-turn+turns-1)/turns, turns*width)
		}
	}
}

// standardizeHuge standardizes a row whose variance was not finite. Dividing it
// by a power of two changes no digit of the result, and keeps the sum of the
// squares of any finite row in range.
func (s *Set[T]) standardizeHuge(dst, src []T, epsilon T) {
	shrink := 0x1p-530
	if sizeOf[T]() == 4 {
		shrink = 0x1p-82
	}
	s.combineWith(Mul, dst, src, T(shrink))
	// A constant row gives 0 only while epsilon is not 0.
	epsilon = max(epsilon*T(shrink)*T(shrink), min(epsilon, T(smallestNormal[T]())))
	var finite bool
	if len(dst) > MaxRowWidth {
		finite = s.standardizeWide(dst, dst, epsilon)
	} else {
		finite = s.rowFunctions[Standardize](&dst[0], &dst[0], len(dst), 1, 0, epsilon) == 0
	}
	if !finite {
		s.combineWith(Add, dst, dst, T(math.NaN()))
	}
}
