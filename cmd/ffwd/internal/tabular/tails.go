package tabular

import (
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
)

// A closeUp is a second input for each column with a long tail, such as incomes.
// A few far values decide the deviation of such a column, so that all the others
// look alike once it is scaled. The close-up spreads out the values around the
// median, and squashes the tail.
type closeUp struct {
	columns         []int
	medians, scales []float32
}

// longTail is the kurtosis from which a column gets a close-up. That of a normal
// distribution is 3, and of an exponential one 9.
const longTail = 20

// consider adds a column if it has a long tail, and its middle half is not all one value.
func (c *closeUp) consider(column int, values []float32, mean, deviation float64) {
	var count, sum float64
	for _, x := range values {
		if z := (float64(x) - mean) / deviation; graph.IsFinite(z) {
			count, sum = count+1, sum+float64(z*z*z*z) // converted, or arm64 would fuse it
		}
	}
	if sum <= longTail*count {
		return
	}
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(x float32) bool { return !graph.IsFinite(x) })
	n := len(sorted)
	if scale := 1 / (sorted[n-1-n/4] - sorted[n/4]); graph.IsFinite(scale) {
		c.columns, c.medians, c.scales = append(c.columns, column), append(c.medians, sorted[n/2]), append(c.scales, scale)
	}
}

// encode returns the close-ups of x, whose deviation is near 1 like that of the other inputs.
func (c *closeUp) encode(b *graph.Builder[float32], x graph.Value) graph.Value {
	squashed := b.Apply(graph.Activation(forward.Softsign), rescale(b, b.Gather(x, c.columns), c.medians, c.scales), 1)
	return b.Combine(graph.Mul, squashed, b.Literal(3))
}
