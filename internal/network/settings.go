package network

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
)

// Settings are what the options of package forward set.
type Settings struct {
	Path         dot.Path
	Threads      int
	Quantization graph.Quantization
	Outputs      []string // nil for all
	Lengths      []graph.Length
}

// NewSettings applies options to the defaults.
func NewSettings[Option ~func(*Settings)](opts []Option) (Settings, error) {
	s := Settings{Path: dot.Paths()[0], Threads: 1}
	for i, opt := range opts {
		if opt == nil {
			return s, fmt.Errorf("option %d is nil", i)
		}
		opt(&s)
	}
	switch {
	case s.Threads < 1:
		return s, fmt.Errorf("the number of threads is %d, but must be at least 1", s.Threads)
	case s.Quantization > kernel.Int8:
		return s, fmt.Errorf("%d is not a quantization", s.Quantization)
	case s.Outputs != nil && len(s.Outputs) == 0:
		return s, errors.New("no output is selected")
	}
	return s, s.Path.Check()
}
