package main

import (
	"cmp"
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

type cpuCommand struct{}

func (cpuCommand) Run(c *console) error {
	var l listing
	l.addf("Processor\t%s", printable(cmp.Or(cpuid.CPU.BrandName, "unknown")))
	l.addf("System\t%s/%s", runtime.GOOS, runtime.GOARCH)
	l.addf("Threads\t%d", runtime.GOMAXPROCS(0))
	l.addf("\nPath\tState")
	for _, path := range []dot.Path{dot.AVX512, dot.AVX2, dot.NEON, dot.Generic} {
		if err := path.Check(); err != nil {
			l.addf("%v\toff: %v", path, err)
		} else if path == dot.Paths()[0] {
			l.addf("%v\tusable, chosen (integer layers: %s)", path, kernel.IntegerKernels(path))
		} else {
			l.addf("%v\tusable (integer layers: %s)", path, kernel.IntegerKernels(path))
		}
	}
	return l.print(c.stdout)
}
