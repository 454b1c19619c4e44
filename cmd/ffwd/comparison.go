package main

import (
	"math"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/dot"
)

// A comparison follows the worst difference between two streams of outputs.
type comparison struct {
	path      dot.Path
	against   string
	tolerance float64 // as a share of largest

	count     int64   // values compared so far
	largest   float64 // the largest finite magnitude in the reference
	worst     float64
	worstAt   int64
	got, want float64 // at worstAt
}

func compare[T dot.Float](c *comparison, outputs, reference []T) {
	for i := range outputs {
		got, want := float64(outputs[i]), float64(reference[i])
		if magnitude := math.Abs(want); magnitude <= math.MaxFloat64 {
			c.largest = max(c.largest, magnitude)
		}
		if d := bench.Distance(got, want); d > c.worst {
			c.worst, c.worstAt, c.got, c.want = d, c.count+int64(i), got, want
		}
	}
	c.count += int64(len(outputs))
}

// difference is the worst one as a share of the largest reference output.
func (c *comparison) difference() float64 {
	if c.worst == 0 {
		return 0
	}
	return c.worst / c.largest
}

func (c *comparison) passes() bool { return c.difference() <= c.tolerance }
