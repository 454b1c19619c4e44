package testkit

import (
	"math"
	"runtime"
)

// Allocations returns the fewest allocations seen in a round of many calls of
// f. Unlike testing.AllocsPerRun it does not round an occasional one down, and
// taking the best round leaves out warming up and the runtime's own.
func Allocations(calls int, f func()) uint64 {
	fewest := uint64(math.MaxUint64)
	for round := 0; round < 50 && fewest > 0; round++ {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range calls {
			f()
		}
		runtime.ReadMemStats(&after)
		fewest = min(fewest, after.Mallocs-before.Mallocs)
	}
	return fewest
}
