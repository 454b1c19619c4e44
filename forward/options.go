package forward

import (
	"fmt"

	"github.com/fastforward/fastforward/dot"
)

// An Option changes how a network runs.
type Option func(*settings)

type settings struct {
	path    dot.Path
	threads int
}

// WithPath runs the network on the given path instead of the best one. A path
// that this CPU lacks is an error.
func WithPath(p dot.Path) Option { return func(s *settings) { s.path = p } }

// WithThreads lets one call of [Network.Run] use up to n goroutines, where
// there is enough work to gain from them. The default is 1. The results do not
// change, and no goroutine outlives the call.
func WithThreads(n int) Option { return func(s *settings) { s.threads = n } }

func newSettings(opts []Option) (settings, error) {
	s := settings{path: dot.Paths()[0], threads: 1}
	for _, opt := range opts {
		opt(&s)
	}
	if s.threads < 1 {
		return s, fmt.Errorf("the number of threads is %d, but must be at least 1", s.threads)
	}
	return s, s.path.Check()
}
