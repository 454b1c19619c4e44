package kernel

// MatMul sets each m×n matrix of dst to the product of an m×k matrix of a and
// a k×n matrix of b, or the transpose of an n×k one. Each output is one chain in the order of k.
func (s *Set[T]) MatMul(dst, a, b []T, m, k, n int, transposed bool, w *Workspace[T]) {
	down, across := n, 1
	if transposed {
		down, across = 1, k
	}
	for ; len(dst) > 0; dst, a, b = dst[m*n:], a[m*k:], b[k*n:] {
		for i := range m {
			for j := range n {
				var sum T
				for l, x := range a[i*k:][:k] {
					sum += T(x * b[l*down+j*across])
				}
				dst[i*n+j] = sum
			}
		}
	}
}
