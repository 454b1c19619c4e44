package kernel

// A RowFunction computes from all the elements of a row. Some take a parameter a.
type RowFunction uint8

// The row functions. Sum and Largest give one element for each row.
const (
	Softmax     RowFunction = iota
	LogSoftmax              //
	Standardize             // (x - mean) / sqrt(variance + a)
	Sum                     // divided by a
	Largest
	rowFunctionCount
)

// MaxRowWidth is the widest row that [Set.Normalize] takes, since a row is never
// split between calls. [Set.Reduce] cuts wider rows into blocks of this width,
// which makes it part of the order of summation.
const MaxRowWidth = 16384

// Normalize applies Softmax, LogSoftmax or Standardize to each of the rows of
// src. The slices are the same or do not overlap.
func (s *Set[T]) Normalize(f RowFunction, dst, src []T, width, rows int, a T) {
	s.eachRow(f, dst, src, width, width, rows, a)
}

// Reduce sets dst[i] to the Sum, divided by a, or the Largest of row i of src.
func (s *Set[T]) Reduce(f RowFunction, dst, src []T, width int, a T) {
	if width <= MaxRowWidth {
		s.eachRow(f, dst, src, 1, width, len(dst), a)
		return
	}
	for i := range dst {
		var total T
		for from := 0; from < width; from += MaxRowWidth {
			s.eachRow(f, dst[i:], src[i*width+from:], 1, min(width-from, MaxRowWidth), 1, 1)
			switch {
			case from == 0:
				total = dst[i]
			case f == Sum:
				total += dst[i]
			default:
				total = max(total, dst[i])
			}
		}
		if f == Sum {
			total /= a
		}
		dst[i] = total
	}
}

func (s *Set[T]) eachRow(f RowFunction, dst, src []T, dstWidth, width, rows int, a T) {
	// The folds of a row take about as long as 32 elements do.
	for rows > 1 && rows*(width+32) > MaxRowWidth {
		count := max(1, MaxRowWidth/(width+32))
		s.eachRow(f, dst, src, dstWidth, width, count, a)
		dst, src, rows = dst[count*dstWidth:], src[count*width:], rows-count
	}
	s.rowFunctions[f](&dst[:rows*dstWidth][0], &src[:rows*width][0], width, rows, a)
}
