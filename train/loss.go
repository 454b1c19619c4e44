package train

import (
	"fmt"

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
// gradient by z divided by factor.
var losses = [...]struct {
	name            string
	share, gradient graph.Formula
	factor          float64
}{
	SquaredError: {"squared error", "with(sub(z, want), mul(t, t))", "sub(z, want)", 2},
	CrossEntropy: {"cross-entropy", "neg(mul(want, log_softmax(z)))", withoutTiny("sub(mul(softmax(z), sum(want)), want)"), 1},
	BinaryCrossEntropy: {
		"binary cross-entropy", "add(sub(relu(z), mul(z, want)), softplus(neg(abs(z))))", withoutTiny("sub(sigmoid(z), want)"), 1,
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

// evaluate adds the nodes of the loss for one output.
func evaluate[T dot.Float](b *graph.Builder[T], l Loss, z, want graph.Value) (shares, gradient graph.Value) {
	names := grad.Names{"z": z, "want": want}
	return grad.Evaluate(b, losses[l].share, z.Width(), names), grad.Evaluate(b, losses[l].gradient, z.Width(), names)
}
