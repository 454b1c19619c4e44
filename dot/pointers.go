//go:build !purego && (amd64 || arm64)

package dot

import "unsafe"

// Generic code cannot call a function for one element type without these. They
// cost nothing, because each type gets its own copy of the caller.

func isFloat32[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

func first32[T Float](s []T) *float32 { return (*float32)(unsafe.Pointer(unsafe.SliceData(s))) }

func first64[T Float](s []T) *float64 { return (*float64)(unsafe.Pointer(unsafe.SliceData(s))) }

// isShort reports whether a is for the short kernel: too short to fill the 256 bytes of partial sums.
func isShort[T Float](a []T) bool { return len(a) < int(256/unsafe.Sizeof(T(0))) }
