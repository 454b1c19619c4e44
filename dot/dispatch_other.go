//go:build purego || !(amd64 || arm64)

package dot

func detect() features { return features{} }

func pathFor[T Float]([]T) Path { return Generic }

func productKernel[T Float](Path, []T, []T) T { panic("dot: this build has no assembly") }

func rows[T Float](Path, []T, []T, []T) { panic("dot: this build has no assembly") }
