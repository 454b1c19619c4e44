// Package testkit holds what tests share: seeded values, guarded memory, comparisons and scalar references.
package testkit

import (
	"flag"
	"testing"

	"github.com/fastforward/fastforward/dot"
)

var bestPath = flag.String("best-path", "", "fail unless this is the best path of the CPU, and test no other")

// Paths returns the paths to test: all the usable ones, unless -best-path names
// one. An emulated run sets that flag, so that it cannot pass by skipping.
func Paths(t testing.TB) []dot.Path {
	t.Helper()
	paths := dot.Paths()
	if *bestPath == "" {
		return paths
	}
	if paths[0].String() != *bestPath {
		t.Fatalf("the usable paths are %v, but the best should be %s", paths, *bestPath)
	}
	return paths[:1]
}

// OnEveryPath runs the two instances of a generic test on each of the [Paths].
func OnEveryPath(t *testing.T, float32, float64 func(*testing.T, dot.Path)) {
	t.Helper()
	for _, p := range Paths(t) {
		t.Run(p.String()+"/float32", func(t *testing.T) { float32(t, p) })
		t.Run(p.String()+"/float64", func(t *testing.T) { float64(t, p) })
	}
}
