package lower

import (
	"cmp"
	"math"

	"github.com/fastforward/fastforward/internal/graph"
)

// A ranking says that a value is in the same order of size as an earlier one,
// except that rounding may have made neighbours equal.
type ranking struct {
	first graph.Value
	kind  scoreKind
}

// A scoreKind says how small the largest of some scores can be.
type scoreKind int

const (
	anyScores     scoreKind = iota
	probabilities           // 0 at least
	distribution            // far above 0
)

// keepsOrder notes that y has the order of x.
func (l *lowerer) keepsOrder(y, x graph.Value, kind scoreKind) {
	l.rankedLike[y] = ranking{l.firstRanked(x), kind}
}

// firstRanked is the same for values whose elements are known to be in the same order.
func (l *lowerer) firstRanked(v graph.Value) graph.Value { return cmp.Or(l.rankedLike[v].first, v) }

// keepWinner returns scores in which the one at a position is the first of the
// largest. It changes only ties, such as two sigmoids that have both reached 1:
// the loser goes to the float just below.
func (l *lowerer) keepWinner(scores, position *tensor) *tensor {
	halfUlp, tiny := 0x1p-53, math.SmallestNonzeroFloat64
	if l.isFloat32() {
		halfUlp, tiny = 0x1p-24, math.SmallestNonzeroFloat32
	}
	kind, row, at := l.rankedLike[scores.value].kind, l.row(scores, graph.Float), l.row(position, graph.Float)
	if kind == probabilities {
		// Nothing lies below 0, so there the winner rises instead, unless it is the first.
		row = l.ScatterWith(graph.Max, row, at, l.by(graph.Min, at, tiny), scores.width)
	}
	best := l.Pick(row, at, scores.width)
	below := l.by(graph.Mul, best, 1-halfUlp)
	if kind != distribution {
		below = l.Combine(graph.Min, below, l.by(graph.Sub, best, tiny))
	}
	if kind == anyScores {
		below = l.Combine(graph.Min, below, l.by(graph.Mul, best, 1+2*halfUlp))
	}
	earlier := l.Combine(graph.Greater, at, l.row(l.counting(scores.width, 0, 1), graph.Float))
	return l.with(scores, l.Combine(graph.Min, row, l.Select(earlier, below, best)))
}
