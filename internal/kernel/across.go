package kernel

// ReduceAcross sees src as blocks of group × stride elements, and reduces each
// along its first axis. It gives the bits that [Set.Reduce] gives for the transposed blocks.
func (s *Set[T]) ReduceAcross(f RowFunction, dst, src []T, group, stride int, a T) {
	column := make([]T, group)
	for i := range dst {
		for j := range column {
			column[j] = src[(i/stride*group+j)*stride+i%stride]
		}
		s.Reduce(f, dst[i:i+1], column, group, a)
	}
}
