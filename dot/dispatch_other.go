//go:build purego || !(amd64 || arm64)

package dot

func detect() features { return features{} }

func product[T Float](p Path, a, b []T) T { return productOfBlocks(p, a, b) }

func rows[T Float](Path, []T, []T, []T) { panic("dot: this build has no assembly") }
