package kernel

import "math"

// normalizeWide spells out a row that is too wide for one call.
func (s *Set[T]) normalizeWide(f RowFunction, dst, src []T, a T) {
	if f == Standardize {
		if !s.standardizeWide(dst, src, a) {
			s.standardizeHuge(dst, src, a)
		}
		return
	}
	s.combineWith(Sub, dst, src, s.reduceWide(Largest, src))
	if f == Softmax {
		s.Apply(Exp, dst, dst, 0, 0)
		s.combineWith(Div, dst, dst, s.reduceWide(Sum, dst))
		return
	}
	var memory [1]T
	total := onStack(memory[:])
	total[0] = s.sumOf(dst, func(terms, x []T) { s.Apply(Exp, terms, x, 0, 0) })
	s.Apply(Log, total, total, 0, 0)
	s.combineWith(Sub, dst, dst, total[0])
}

// standardizeWide writes nothing unless the variance is finite. Like the
// kernel it centres twice, to remove the rounding error of the first mean.
func (s *Set[T]) standardizeWide(dst, src []T, epsilon T) (finite bool) {
	n := T(len(src))
	mean := s.reduceWide(Sum, src) / n
	correction := s.sumOf(src, func(terms, x []T) { s.combineWith(Sub, terms, x, mean) }) / n
	centre := func(dst, x []T) {
		s.combineWith(Sub, dst, x, mean)
		s.combineWith(Sub, dst, dst, correction)
	}
	variance := float64(s.sumOf(src, func(terms, x []T) {
		centre(terms, x)
		s.Combine(Mul, terms, terms, terms, terms, len(terms))
	})/n + epsilon)
	if finite = variance <= math.MaxFloat64; finite {
		centre(dst, src)
		s.combineWith(Div, dst, dst, T(math.Sqrt(variance)))
	}
	return finite
}

// sumOf is the Sum of the terms that fill computes from each block of x.
func (s *Set[T]) sumOf(x []T, fill func(terms, x []T)) (total T) {
	var memory [MaxRowWidth]T
	for from := 0; from < len(x); from += MaxRowWidth {
		terms := onStack(memory[:min(len(x)-from, MaxRowWidth)])
		fill(terms, x[from:][:len(terms)])
		total += s.reduceWide(Sum, terms)
	}
	return total
}
