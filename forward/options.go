package forward

import (
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// An Option changes how a network runs.
type Option func(*settings)

// WithPath runs the network on the given path instead of the best one. A path
// that this CPU lacks is an error.
func WithPath(p dot.Path) Option { return func(s *settings) { s.Path = p } }

// WithThreads lets one call use up to n goroutines, where there is enough work
// to gain from them, and never more than GOMAXPROCS. The default is 1. The results
// do not change. A call never waits for a goroutine to start: one that starts too
// late finds nothing to do and ends. None keeps running after the call, except
// that in a loop of calls less than 20 µs apart it waits that long for the next.
func WithThreads(n int) Option { return func(s *settings) { s.Threads = n } }

// WithOutputs computes the named outputs alone, in this order. A loader ignores
// whatever only the others need. The inputs stay as they are.
func WithOutputs(names ...string) Option {
	return func(s *settings) { s.Outputs = append([]string{}, names...) }
}

// WithLength fixes the open axis of an input at a number of steps. Every field whose
// length is then known becomes an ordinary one that holds all its steps, so that
// [Network.Run] serves. The results are those of rows of that length.
func WithLength(input string, steps int) Option {
	return func(s *settings) { s.Lengths = append(s.Lengths, graph.Length{Input: input, Steps: steps}) }
}

// Quantization is an integer arithmetic for dense layers. The zero value is none.
type Quantization uint8

// String returns "none", "int16" or "int8".
func (q Quantization) String() string { return kernel.Quantization(q).String() }

// The arithmetics. docs/quantization.md has their errors.
const (
	Int16 Quantization = iota + 1 // about as accurate as float16
	Int8                          // faster again, and about 30 times less accurate
)

// WithQuantization runs the layers of a float32 network on integers, but for
// those that are too small to gain, read mostly one-hot columns, have a bias that
// cancels large means, or are integer already. It needs no samples: each row is
// scaled on its own, so a row's bits still depend on nothing else. Not every loss
// of accuracy shows in the weights: [Quantize] chooses from the error on your rows.
func WithQuantization(q Quantization) Option {
	return func(s *settings) { s.Quantization = kernel.Quantization(q) }
}
