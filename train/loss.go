package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/grad"
	"github.com/fastforward/fastforward/internal/graph"
)

// A Loss measures how far outputs are from those wanted.
type Loss uint8

// The losses. Both cross-entropies are computed from the logits: from what goes
// into a final softmax, log-softmax or sigmoid, and else from the outputs.
const (
	// SquaredError is the mean of (output - want)² over all elements.
	SquaredError Loss = iota
	// CrossEntropy is the mean of -Σ want × log softmax(logits) over the rows.
	// A row of want holds the probability of each class: most often a 1 among zeros.
	CrossEntropy
	// BinaryCrossEntropy is the mean, over all elements, of the cross-entropy
	// between sigmoid(logit) and want, which is from 0 to 1.
	BinaryCrossEntropy
)

// losses give each element's share of the loss from the logits z, and its
// gradient by z divided by factor. An infinite logit that is right costs nothing.
var losses = [...]struct {
	name            string
	share, gradient graph.Formula
	factor          float64
}{
	SquaredError: {"squared error", "with(sub(z, want), mul(t, t))", "sub(z, want)", 2},
	CrossEntropy: {"cross-entropy", "select(want, neg(mul(want, log_softmax(z))), 0)", withoutTiny("sub(mul(softmax(z), sum(want)), want)"), 1},
	BinaryCrossEntropy: {
		"binary cross-entropy", "add(select(sub(want, strict_step(z)), sub(relu(z), mul(z, want)), 0), softplus(neg(abs(z))))",
		withoutTiny("sub(sigmoid(z), want)"), 1,
	},
}

// withoutTiny rounds a gradient below 10⁻¹⁹ (10⁻²⁸ in float64) to zero. That of a
// confident prediction would go on to become subnormal, which is very slow on some CPUs.
func withoutTiny(f graph.Formula) graph.Formula { return "sub(add(" + f + ", 0x1p-40), 0x1p-40)" }

// String returns text such as "cross-entropy".
func (l Loss) String() string {
	if int(l) >= len(losses) {
		return fmt.Sprintf("Loss(%d)", l)
	}
	return losses[l].name
}

// terms returns how many terms of the mean a row of some width has.
func (l Loss) terms(width int) int {
	if l == CrossEntropy {
		return 1
	}
	return width
}

func (l Loss) checkWeights(weights []float64, width int) error {
	switch {
	case weights == nil:
	case l == SquaredError:
		return errors.New("class weights need CrossEntropy or BinaryCrossEntropy")
	case len(weights) != width:
		return fmt.Errorf("there are %d class weights, but a row of want has %d elements", len(weights), width)
	case slices.ContainsFunc(weights, func(w float64) bool { return !(w > 0 && w <= math.MaxFloat32) }):
		return errors.New("class weights must be above 0 and finite")
	}
	return nil
}

// addLoss adds the nodes of the loss for one output.
func addLoss[T dot.Float](b *graph.Builder[T], l Loss, z, want graph.Value, classWeights []T) (shares, gradient graph.Value) {
	names := grad.Names{"z": z, "want": want}
	of := func(f graph.Formula) graph.Value { return grad.Evaluate(b, f, z.Width(), names) }
	if classWeights != nil {
		names["want"] = b.Combine(graph.Mul, want, b.Literal(classWeights...))
	}
	if classWeights == nil || l == CrossEntropy {
		return of(losses[l].share), of(losses[l].gradient)
	}
	// The weighted yes and the plain no are a multiple of two that add up to 1.
	total := b.Combine(graph.Add, names["want"], b.Combine(graph.Sub, b.Literal(1), want))
	names["want"] = b.Combine(graph.Div, names["want"], total)
	return b.Combine(graph.Mul, total, of(losses[l].share)), b.Combine(graph.Mul, total, of(losses[l].gradient))
}
