package calibrate

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fastforward/fastforward/internal/fuse"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// A change narrows one parameter.
type change struct {
	gain  int64
	apply func(*graph.Graph[float32])
}

// byGain drops the changes that gain nothing, and puts the best first.
func byGain(changes []change) []change {
	changes = slices.DeleteFunc(changes, func(c change) bool { return c.gain == 0 })
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.gain, a.gain) })
	return changes
}

// layerChanges has one change for all the layers that share a matrix and can gain from q.
func layerChanges(g *graph.Graph[float32], q graph.Quantization) []change {
	changes, layers := make([]change, len(g.Parameters)), make([][]int, len(g.Parameters))
	for _, i := range fuse.Quantizable(g, q) {
		n := &g.Nodes[i]
		in, _ := g.LayerShape(n)
		layers[n.Parameter] = append(layers[n.Parameter], i)
		changes[n.Parameter].gain += int64(in) * int64(n.Width)
		changes[n.Parameter].apply = func(trial *graph.Graph[float32]) {
			for _, layer := range layers[n.Parameter] {
				trial.Nodes[layer].Quantization = q
			}
		}
	}
	return byGain(changes)
}

// minTableSize is 64 KB of floats. A smaller table stays in the cache as it is.
const minTableSize = 1 << 14

// tableChanges has a change for each large embedding table that q makes smaller, and that only lookups read.
func tableChanges(g *graph.Graph[float32], q graph.Quantization) []change {
	changes := make([]change, len(g.Parameters))
	for i := range g.Parameters {
		p := &g.Parameters[i]
		isWide := p.Narrow == nil || q == kernel.Int8 && p.Narrow.Format.Size() > 1
		if !isWide || p.Role != graph.Trained || p.Size() < minTableSize || p.Columns > kernel.MaxTableColumns {
			continue
		}
		table := sync.OnceValue(func() *kernel.Table { return kernel.QuantizeTable(q, p.Numbers(), p.Columns) })
		changes[i] = change{int64(p.Size()), func(trial *graph.Graph[float32]) {
			trial.Parameters[i].Floats, trial.Parameters[i].Narrow = nil, table()
		}}
	}
	for i := range g.Nodes {
		for _, p := range g.Nodes[i].Parameters() {
			if g.Nodes[i].Kind != graph.Lookup {
				changes[*p].gain = 0
			}
		}
	}
	return byGain(changes)
}
