package main

import (
	"errors"
	"runtime"

	"github.com/fastforward/fastforward/dot"
)

// cpuFlags say where to compute.
type cpuFlags struct {
	Path    *string `placeholder:"NAME" enum:"avx512,avx2,neon,generic" help:"Run on this CPU path: ${enum} (default: the best)."`
	Threads *int    `placeholder:"N" help:"Use at most this many threads (default: all cores)."`
}

func (f cpuFlags) validate() error {
	if f.Threads != nil && *f.Threads < 1 {
		return errors.New("--threads must be at least 1")
	}
	return nil
}

func (f cpuFlags) threads() int {
	if f.Threads == nil {
		return runtime.GOMAXPROCS(0)
	}
	return min(*f.Threads, runtime.GOMAXPROCS(0))
}

func (f cpuFlags) path() (dot.Path, error) {
	if f.Path == nil {
		return dot.Paths()[0], nil
	}
	path, err := dot.ParsePath(*f.Path)
	if err != nil {
		return path, err
	}
	return path, path.Check()
}
