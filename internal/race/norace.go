//go:build !race

// Package race tells the race detector about memory that assembly touches,
// which it cannot see for itself.
package race

// Enabled reports whether the program was built with the race detector.
const Enabled = false

// Read records a read of all of s.
func Read[T ~float32 | ~float64 | byte](s []T) {}

// Write records a write to all of s.
func Write[T ~float32 | ~float64 | byte](s []T) {}
