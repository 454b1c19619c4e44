package lower

// A memo is a map whose zero value can be written to.
type memo[K comparable, V any] map[K]V

func (m *memo[K, V]) set(key K, value V) {
	if *m == nil {
		*m = memo[K, V]{}
	}
	(*m)[key] = value
}

// get returns the value of a key, and computes it the first time.
func (m *memo[K, V]) get(key K, compute func() V) V {
	value, known := (*m)[key]
	if !known {
		value = compute()
		m.set(key, value)
	}
	return value
}
