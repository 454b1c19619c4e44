//go:build !unix

package testkit

import "testing"

// guardedBytes has no guards here; the NaNs around a slice still catch stray writes.
func guardedBytes(_ testing.TB, n int) []byte { return make([]byte, n+64) }
