// Package calibrate chooses each layer's arithmetic and each table's format from the error on sample rows.
package calibrate

import (
	"cmp"
	"fmt"
	"math"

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

// Choose returns a network like n whose layers and tables are as narrow as the tolerance allows.
func Choose(n *network.Network[float32], samples *Samples, tolerance float64) (Choice, error) {
	if !(tolerance >= 0) || math.IsInf(tolerance, 1) {
		return Choice{}, fmt.Errorf("the tolerance is %v, but must be finite and not negative", tolerance)
	}
	original := n.NarrowGraph()
	s := search{graph: original, settings: n.Settings(), samples: samples, tolerance: tolerance}
	// Int16 goes first because it brings most of the gain for little of the error.
	for _, q := range []graph.Quantization{kernel.Int16, kernel.Int8} {
		if err := cmp.Or(s.try(layerChanges(original, q)), s.try(tableChanges(original, q))); err != nil {
			return Choice{}, err
		}
	}
	var err error
	if s.best.Network == nil {
		s.best.Network, err = network.Compile(s.graph, s.settings)
	}
	return s.best, err
}

// try makes all the changes if the tolerance allows, and else tries each half.
func (s *search) try(changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	trial := s.graph.Clone()
	for _, c := range changes {
		c.apply(trial)
	}
	n, err := network.Compile(trial.Clone(), s.settings)
	if err != nil {
		return err
	}
	if d := s.samples.Compare(n); d.Error <= s.tolerance {
		s.graph, s.best = trial, Choice{n, d}
		return nil
	}
	if half := len(changes) / 2; half > 0 {
		return cmp.Or(s.try(changes[:half]), s.try(changes[half:]))
	}
	return nil
}

// Bytes returns the size of a network's parameters, each counted once and without padding.
func Bytes(n *network.Network[float32]) (total int64) {
	g := n.NarrowGraph()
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
		if table := g.Parameters[i].Narrow; table != nil {
			total += int64(table.Bytes())
		} else if total += size * int64(g.Parameters[i].Size()); size < 4 {
			total += 4 * int64(g.Parameters[i].Rows+g.Parameters[i].Columns) // the scales
		}
	}
	return total
}
