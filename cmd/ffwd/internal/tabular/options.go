// Package tabular makes a model from a table, or fine-tunes one on it: the work behind "ffwd train".
// Errors name the flags that set [Options].
package tabular

import "github.com/fastforward/fastforward/forward"

// The values of [Options.Task].
const classify, regress = "classify", "regress"

// Options say what to learn from a table, and how. Each is the flag of the same name.
type Options struct {
	Target                     []string
	Task                       string // "classify", "regress", or "" to detect it
	SkipMissingTarget, Balance bool
	Seed                       uint64

	Hidden                []int
	Activation            forward.Activation
	Ignore, Text, Numbers []string

	FreezeBefore *int

	Epochs          int
	Patience, Batch *int
	Rate            float64
	WeightDecay     *float64
	Validation      float64 // a share, or 0 beside [Job.HoldOut]
}
