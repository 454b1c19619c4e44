package bench

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// peakCompetitor runs bursts of multiply-adds that never leave the registers,
// a rate that no kernel on the path can beat. flops counts those of one burst.
func peakCompetitor[T dot.Float](p dot.Path) (c Competitor, flops float64) {
	kernels := kernel.For[T](p)
	loop := func(n int) error {
		for range n {
			kernels.Peak()
		}
		return nil
	}
	return Competitor{Name: "peak of " + p.String(), Loop: loop}, float64(kernels.Peak())
}
