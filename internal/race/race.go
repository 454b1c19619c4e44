//go:build race

// Package race tells the race detector about memory that assembly touches,
// which it cannot see for itself.
package race

import (
	"runtime"
	"unsafe"
)

// Enabled reports whether the program was built with the race detector.
const Enabled = true

// Read records a read of all of s.
func Read[T ~float32 | ~float64 | byte](s []T) {
	if len(s) > 0 {
		runtime.RaceReadRange(unsafe.Pointer(&s[0]), len(s)*int(unsafe.Sizeof(s[0])))
	}
}

// Write records a write to all of s.
func Write[T ~float32 | ~float64 | byte](s []T) {
	if len(s) > 0 {
		runtime.RaceWriteRange(unsafe.Pointer(&s[0]), len(s)*int(unsafe.Sizeof(s[0])))
	}
}
