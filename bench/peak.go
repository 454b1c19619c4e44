package bench

import (
	"time"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A peakMeter finds each path's rate of multiply-adds that never leave the
// registers, which no kernel can beat.
type peakMeter struct {
	bursts  []Competitor
	flops   []int       // in one burst
	samples [][]float64 // nanoseconds per burst
}

func newPeakMeter[T dot.Float](paths []dot.Path) *peakMeter {
	m := &peakMeter{samples: make([][]float64, len(paths))}
	for _, p := range paths {
		m.flops = append(m.flops, kernel.Peak[T](p))
		m.bursts = append(m.bursts, Competitor{Name: p.String(), Loop: func(n int) error {
			for range n {
				kernel.Peak[T](p)
			}
			return nil
		}})
	}
	return m
}

func (m *peakMeter) sample(budget time.Duration) error {
	timings, err := Race(m.bursts, budget)
	for i, t := range timings {
		m.samples[i] = append(m.samples[i], t.Samples...)
	}
	return err
}

func (m *peakMeter) gigaflops() []float64 {
	rates := make([]float64, len(m.flops))
	for i, flops := range m.flops {
		rates[i] = float64(flops) / median(m.samples[i])
	}
	return rates
}
