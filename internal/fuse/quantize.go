package fuse

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// maxZeroShare is the share of zero inputs from which floats are faster. They skip
// every zero, where integers must first round the row, and then skip only whole words.
const maxZeroShare = 0.875

// Quantizable returns the layers of floats that can gain from q, as indices of nodes.
func Quantizable[T dot.Float](g *graph.Graph[T], q graph.Quantization) (layers []int) {
	zeros := zeroShares(g)
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if n.Kind == graph.Dense && !n.IsInteger() && q.Gains(g.LayerShape(n)) && zeros[n.Operands[0]] < maxZeroShare {
			layers = append(layers, i)
		}
	}
	return layers
}

// Quantize gives the arithmetic q to every layer of g that can gain from it,
// unless the layer's numbers show that q would ruin it.
func Quantize[T dot.Float](g *graph.Graph[T], q graph.Quantization) {
	shifts := largestShifts(g)
	for _, i := range Quantizable(g, q) {
		n, own := &g.Nodes[i], q
		if q == kernel.Int8 && len(g.Axes) > 0 && hasOutliers(g.Parameters[n.Parameter].Numbers()) {
			own = kernel.Int16
		}
		if !cancelsLargeMeans(g, n, shifts[i]/maxShifts[own]) {
			n.Quantization = own
		}
	}
}

// hasOutliers finds a weight far beyond the root mean square. A trained transformer has
// such weights where it turns a few huge activations into the huge features that later
// blocks rely on. Eight bits then leave next to none for the rest of the row.
func hasOutliers[T dot.Float](weights []T) bool {
	const ratio = 24 // random weights reach 6, and trained ones without outliers about 20
	var largest, sum float64
	for _, w := range weights {
		square := float64(float64(w) * float64(w))
		if sum += square; square > largest {
			largest = square
		}
	}
	return largest > ratio*ratio*sum/float64(len(weights))
}

// maxShifts has the largest bias that each arithmetic bears, in units of a layer's
// outputs. Int8 errs by 1 to 3% of the sums before the bias, and Int16 by 30 times less.
var maxShifts = [...]float64{kernel.Int16: 64, kernel.Int8: 4}

// cancelsLargeMeans reports whether a shift of a layer's outputs exceeds their likely
// size. The sums must then be as large and of the other sign, as they are for raw
// years or postcodes, and what tells rows apart drowns in their rounding.
//
// That size is 1, as activations need, or what inputs of size 1 would give if that is more.
func cancelsLargeMeans[T dot.Float](g *graph.Graph[T], layer *graph.Node, shift float64) bool {
	in, _ := g.LayerShape(layer)
	return shift > 1 && shift > math.Sqrt(float64(in))*medianMagnitude(g.Parameters[layer.Parameter].Numbers())
}

// largestShifts returns for each layer the typical size of its bias, or of a
// constant that is added or subtracted next, such as the mean of BatchNorm.
func largestShifts[T dot.Float](g *graph.Graph[T]) []float64 {
	shifts, f := make([]float64, len(g.Nodes)), fuser[T]{Graph: g}
	for i := range g.Nodes {
		switch n, isAffine := f.asAffine(i); {
		case n.Kind == graph.Dense && n.Bias != graph.None:
			shifts[i] = medianMagnitude(g.Parameters[n.Bias].Floats)
		case isAffine && n.Terms[0].Slot == graph.Shift && g.Nodes[n.Operands[0]].Kind == graph.Dense:
			shifts[n.Operands[0]] = max(shifts[n.Operands[0]], medianMagnitude(g.Row(n.Operands[1])))
		}
	}
	return shifts
}

// medianMagnitude leaves out infinities, which are a mask and not a mean.
func medianMagnitude[T dot.Float](values []T) float64 {
	magnitudes := make([]float64, len(values))
	for i, x := range values {
		if graph.IsFinite(x) {
			magnitudes[i] = math.Abs(float64(x))
		}
	}
	slices.Sort(magnitudes)
	return magnitudes[len(magnitudes)/2]
}

// zeroShares estimates how much of each node is the zeros of one-hot encodings.
// Such an encoding compares each of a few values with many constants.
func zeroShares[T dot.Float](g *graph.Graph[T]) []float64 {
	shares := make([]float64, len(g.Nodes))
	for i := range g.Nodes {
		switch n := &g.Nodes[i]; {
		case n.Kind == graph.Combine && (n.Operator == graph.Equal || n.Operator == graph.IsEqual):
			values := 0
			for _, operand := range n.Operands {
				values = max(values, computedValues(g, &g.Nodes[operand]))
			}
			shares[i] = 1 - float64(values)/float64(n.Width)
		case n.Kind == graph.Convert:
			shares[i] = shares[n.Operands[0]]
		case n.Kind == graph.Gather:
			for j, spans := range n.Spans {
				for _, s := range spans {
					shares[i] += shares[n.Operands[j]] * float64(s.Length) / float64(n.Width)
				}
			}
		}
	}
	return shares
}

// computedValues counts the elements of a node, but for constants and repetitions.
func computedValues[T dot.Float](g *graph.Graph[T], n *graph.Node) int {
	source := n
	if n.Kind == graph.Gather && len(n.Operands) == 1 {
		source = &g.Nodes[n.Operands[0]]
	}
	if source.Kind == graph.Constant {
		return 0
	}
	return min(n.Width, source.Width)
}
