package calibrate

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

// Samples are rows of input, with the outputs that the original network gives for them.
type Samples struct {
	Rows      int
	in        []network.Data
	want, got []network.Data
	starts    [][]int // of each row in each output, and the end of the last
}

// A Difference is how far one network's outputs are from the original's. Package forward documents it.
type Difference struct {
	Error         float64
	LabelsChanged int
}

// NewSamples runs the original network on the inputs.
func NewSamples(n *network.Network[float32], in []network.Data) (*Samples, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	s := &Samples{in: in}
	if err := s.makeRoom(n); err != nil {
		return nil, err
	}
	if err := n.RunFields(s.want, in); err != nil {
		return nil, err
	}
	for r := range s.Rows {
		if s.isFinite(r) {
			return s, nil
		}
	}
	return nil, errors.New("the samples have no row with finite outputs, so no error can be measured")
}

func (s *Samples) makeRoom(n *network.Network[float32]) (err error) {
	for _, out := range n.Structure().Outputs {
		sizes, err := n.AppendRowSizes(nil, out.Axis, out.InnerAxis, s.in)
		if err != nil {
			return err
		}
		s.Rows = len(sizes)
		starts := make([]int, s.Rows+1)
		for r, size := range sizes {
			starts[r+1] = starts[r] + size*out.Width
		}
		s.starts = append(s.starts, starts)
	}
	if s.want, err = network.NewOutputs(n, s.in); err == nil {
		s.got, err = network.NewOutputs(n, s.in)
	}
	return err
}

func floats(d network.Data) []float32 { return network.Values[float32](d, graph.Float) }

func (s *Samples) isFinite(row int) bool {
	for i, starts := range s.starts {
		if want := floats(s.want[i]); want != nil && !slices.ContainsFunc(want[starts[row]:starts[row+1]], graph.IsFinite[float32]) {
			return false
		}
	}
	return true
}

// Compare runs n, which has the original's fields, on the samples.
func (s *Samples) Compare(n *network.Network[float32]) (d Difference) {
	if n.RunFields(s.got, s.in) != nil { // rounding has moved a computed id out of its table
		return Difference{Error: math.Inf(1)}
	}
	g, changed := n.Structure(), make([]bool, s.Rows)
	for i, out := range g.Outputs {
		got, want := s.got[i], s.want[i]
		switch kind := g.Nodes[out.Node].Type; {
		case kind == graph.Int:
			d.Error = max(d.Error, shareChanged(network.Values[int64](got, kind), network.Values[int64](want, kind), s.starts[i], changed))
		case kind == graph.Text:
			d.Error = max(d.Error, shareChanged(network.Values[string](got, kind), network.Values[string](want, kind), s.starts[i], changed))
		case out.Type != graph.Float:
			d.Error = max(d.Error, shareChanged(floats(got), floats(want), s.starts[i], changed))
		default:
			d.Error = max(d.Error, largestError(floats(got), floats(want)))
		}
	}
	for r := range s.Rows {
		if changed[r] || s.labelChanged(&g.Classifier, r) {
			d.LabelsChanged++
		}
	}
	return d
}

// labelChanged reports whether a row has another label than it should, or any of its steps has.
func (s *Samples) labelChanged(c *graph.Classifier, row int) bool {
	if c.Classes == nil {
		return false
	}
	got, want, starts, width := floats(s.got[c.Output]), floats(s.want[c.Output]), s.starts[c.Output], len(c.Classes)
	for at := starts[row]; at < starts[row+1]; at += width {
		if network.Label(c, got[at:][:width]) != network.Label(c, want[at:][:width]) {
			return true
		}
	}
	return false
}

func same[E comparable](a, b E) bool { return a == b || a != a && b != b } //nolint:staticcheck // Only NaN differs from itself.

// shareChanged also marks the rows in which something has changed.
func shareChanged[E comparable](got, want []E, starts []int, rows []bool) float64 {
	count := 0
	for r := range rows {
		for i := starts[r]; i < starts[r+1]; i++ {
			if !same(got[i], want[i]) {
				count, rows[r] = count+1, true
			}
		}
	}
	return float64(count) / float64(max(len(want), 1))
}

// largestError is a share of the largest finite magnitude in want.
func largestError(got, want []float32) float64 {
	var worst, scale float64
	for i, w := range want {
		if graph.IsFinite(w) {
			scale = max(scale, math.Abs(float64(w)))
		}
		if !same(got[i], w) {
			worst = max(worst, math.Abs(float64(got[i])-float64(w)))
		}
	}
	switch {
	case worst == 0:
		return 0
	case !graph.IsFinite(worst):
		return math.Inf(1)
	}
	return worst / scale
}

// TimeRows returns each network's time for a row, when it runs all the samples
// in one call. They take turns, so that both meet the same disturbances.
func (s *Samples) TimeRows(a, b *network.Network[float32]) (timeA, timeB time.Duration) {
	const minTurns, minTime = 3, 50 * time.Millisecond
	best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
	for begin, turn := time.Now(), 0; turn < minTurns || time.Since(begin) < minTime; turn++ {
		for i, n := range [...]*network.Network[float32]{a, b} {
			start := time.Now()
			_ = n.RunFields(s.got, s.in) // Both have run these samples before.
			best[i] = min(best[i], time.Since(start))
		}
	}
	return best[0] / time.Duration(s.Rows), best[1] / time.Duration(s.Rows)
}
