package main

import (
	"cmp"
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/kernel"
)

type cpuCommand struct{}

func (cpuCommand) Run(c *console) error {
	var l cli.Listing
	l.Addf("Processor\t%s", cli.Printable(cmp.Or(cpuid.CPU.BrandName, "unknown")))
	l.Addf("System\t%s/%s", runtime.GOOS, runtime.GOARCH)
	l.Addf("Threads\t%d", runtime.GOMAXPROCS(0))
	l.Addf("\nPath\tState")
	for _, path := range []dot.Path{dot.AVX512, dot.AVX2, dot.NEON, dot.Generic} {
		if err := path.Check(); err != nil {
			l.Addf("%v\toff: %v", path, err)
		} else if path == dot.Paths()[0] {
			l.Addf("%v\tusable, chosen (integer layers: %s)", path, kernel.IntegerKernels(path))
		} else {
			l.Addf("%v\tusable (integer layers: %s)", path, kernel.IntegerKernels(path))
		}
	}
	return l.Print(c.stdout)
}
