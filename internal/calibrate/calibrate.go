// Package calibrate chooses each layer's arithmetic from its error on sample rows.
package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/internal/fuse"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
)

// A Choice is a network and how far its outputs on the samples are from the original's.
type Choice struct {
	Network *network.Network[float32]
	Difference
}

type search struct {
	graph     *graph.Graph[float32] // with the arithmetics accepted so far
	settings  network.Settings
	samples   *Samples
	tolerance float64
	best      Choice
}

// Choose returns a network like n whose layers are as narrow as the tolerance allows.
func Choose(n *network.Network[float32], samples *Samples, tolerance float64) (Choice, error) {
	if !(tolerance >= 0) || math.IsInf(tolerance, 1) {
		return Choice{}, fmt.Errorf("the tolerance is %v, but must be finite and not negative", tolerance)
	}
	s := search{graph: n.Graph(), settings: n.Settings(), samples: samples, tolerance: tolerance}
	// Int16 goes first because it brings most of the speed for little of the error.
	rounds := [][][]int{s.candidates(kernel.Int16), s.candidates(kernel.Int8)}
	for i, q := range []graph.Quantization{kernel.Int16, kernel.Int8} {
		if err := s.try(q, rounds[i]); err != nil {
			return Choice{}, err
		}
	}
	var err error
	if s.best.Network == nil {
		s.best.Network, err = network.Compile(s.graph, s.settings)
	}
	return s.best, err
}

// candidates returns the nodes that can gain from q, grouped by the matrix that
// they share, with the most work first.
func (s *search) candidates(q graph.Quantization) [][]int {
	g := s.graph
	groups, work := make([][]int, len(g.Parameters)), make([]int64, len(g.Parameters))
	for _, i := range fuse.Quantizable(g, q) {
		n := &g.Nodes[i]
		in, _ := g.LayerShape(n)
		groups[n.Parameter] = append(groups[n.Parameter], i)
		work[n.Parameter] += int64(in) * int64(n.Width)
	}
	groups = slices.DeleteFunc(groups, func(nodes []int) bool { return nodes == nil })
	slices.SortStableFunc(groups, func(a, b []int) int {
		return cmp.Compare(work[g.Nodes[b[0]].Parameter], work[g.Nodes[a[0]].Parameter])
	})
	return groups
}

// try gives q to all the groups if the tolerance allows, and else tries each half.
func (s *search) try(q graph.Quantization, groups [][]int) error {
	if len(groups) == 0 {
		return nil
	}
	trial := s.graph.Clone()
	for _, node := range slices.Concat(groups...) {
		trial.Nodes[node].Quantization = q
	}
	n, err := network.Compile(trial.Clone(), s.settings)
	if err != nil {
		return err
	}
	if d := s.samples.Compare(n); d.Error <= s.tolerance {
		s.graph, s.best = trial, Choice{n, d}
		return nil
	}
	if half := len(groups) / 2; half > 0 {
		return cmp.Or(s.try(q, groups[:half]), s.try(q, groups[half:]))
	}
	return nil
}

// Bytes returns the size of a network's parameters, each counted once and without padding.
func Bytes(n *network.Network[float32]) (total int64) {
	g := n.Graph()
	each := make([]int64, len(g.Parameters))
	for i := range g.Nodes {
		node := &g.Nodes[i]
		for _, p := range node.Parameters() {
			size := int64(4)
			switch parameter := &g.Parameters[*p]; {
			case parameter.Type != graph.Float:
				size = 8
			case parameter.Integer == nil: // a matrix that is read both ways round keeps its floats
			case node.Quantization == kernel.Int16:
				size = 2
			default:
				size = 1
			}
			each[*p] = max(each[*p], size)
		}
	}
	for i, size := range each {
		if total += size * int64(g.Parameters[i].Size()); size < 4 {
			total += 4 * int64(g.Parameters[i].Rows+g.Parameters[i].Columns) // the scales
		}
	}
	return total
}
