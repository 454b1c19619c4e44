package kernel

import (
	"testing"

	"github.com/fastforward/fastforward/internal/testkit"
)

// A burst takes microseconds, so anything else in it would lower the peak that layers are measured against.
func TestPeakOnlyComputes(t *testing.T) {
	for _, p := range testkit.Paths(t) {
		set, flops := For[float32](p), 0
		if n := testkit.Allocations(1, func() { flops = set.Peak() }); n != 0 || flops == 0 {
			t.Errorf("%v: a burst has %d operations, and allocates %d times", p, flops, n)
		}
	}
}
