package export

import "slices"

func product(dims []int) int {
	count := 1
	for _, d := range dims {
		count *= d
	}
	return count
}

// hasProduct reports whether dims are positive and multiply to count. It cannot overflow.
func hasProduct(dims []int, count int) bool {
	for _, d := range dims {
		if d < 1 || count%d != 0 {
			return false
		}
		count /= d
	}
	return count == 1
}

// withLast returns dims with another length for the last axis.
func withLast(dims []int, size int) []int { return append(slices.Clone(dims[:len(dims)-1]), size) }

// swappingLast returns the permutation of so many axes that exchanges the last two.
func swappingLast(rank int) []int64 { return int64s(append(upTo(rank-2), rank-1, rank-2)...) }

// upTo returns 0, 1, … count-1.
func upTo(count int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = i
	}
	return list
}

func int64s(values ...int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}
