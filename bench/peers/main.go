// Peers races fastforward against ONNX Runtime and the Go libraries that can do
// the same work, and prints Markdown tables. Every library gets the same weights
// and inputs, and nothing is timed until the outputs agree.
//
// From the root of the repository, this fetches ONNX Runtime and runs every race:
//
//	bench/peers/run.sh
//
// This times one case against one peer:
//
//	bench/peers/run.sh -suite workloads -run '^image/16$' -peers onnxruntime
//
// To use a library of your own, set ONNXRUNTIME_LIBRARY to its path and use "go run".
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/fastforward/fastforward/dot"
)

type settings struct {
	suite, run, peers regexp.Regexp
	path              dot.Path
	budget            time.Duration
	svg, profile      string
}

func main() {
	if err := parseFlags(os.Args[1:]).race(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

// parseFlags exits with the usage on a bad argument.
func parseFlags(args []string) settings {
	s := settings{path: dot.Paths()[0]}
	all := regexp.MustCompile("")
	flags := flag.NewFlagSet("peers", flag.ExitOnError)
	flags.TextVar(&s.suite, "suite", all, "run the suites that match `regexp`: workloads, shapes, product, threads")
	flags.TextVar(&s.run, "run", all, "run the cases that match `regexp`, such as image/16 or float32/100")
	flags.TextVar(&s.peers, "peers", all, "race the peers that match `regexp`: onnxruntime, simd, gonum, gonnx, vek, 'one thread'")
	flags.Func("path", "fastforward's `path`: generic, avx2, avx512 or neon (default the best here)", func(name string) (err error) {
		if s.path, err = dot.ParsePath(name); err != nil {
			return err
		}
		return s.path.Check()
	})
	flags.DurationVar(&s.budget, "time", 150*time.Millisecond, "how long to time each library in each case")
	flags.StringVar(&s.svg, "svg", "", "write a chart of the workloads against ONNX Runtime to `file`")
	flags.StringVar(&s.profile, "cpuprofile", "", "write a CPU profile to `file`")
	_ = flags.Parse(args) // exits on an error
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flags.Arg(0))
		flags.Usage()
		os.Exit(2)
	}
	return s
}

// selected returns the suites and cases that the flags ask for.
func (s settings) selected() ([]suite, error) {
	var suites []suite
	for _, st := range s.suites() {
		st.cells = slices.DeleteFunc(st.cells, func(c cell) bool { return !s.run.MatchString(c.String()) })
		if s.suite.MatchString(st.name) && len(st.cells) > 0 {
			suites = append(suites, st)
		}
	}
	if len(suites) == 0 {
		return nil, fmt.Errorf("no case matches -suite %q and -run %q", &s.suite, &s.run)
	}
	charted := func(st suite) bool { return st.name == chartedSuite && slices.Contains(st.peers, runtimeName) }
	if s.svg != "" && !slices.ContainsFunc(suites, charted) {
		return nil, fmt.Errorf("-svg needs the suite %s and the peer %s", chartedSuite, runtimeName)
	}
	return suites, nil
}

func (s settings) race(w io.Writer) (err error) {
	suites, err := s.selected()
	if err != nil {
		return err
	}
	if s.profile != "" {
		var profile bytes.Buffer
		if err := pprof.StartCPUProfile(&profile); err != nil {
			return err
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, os.WriteFile(s.profile, profile.Bytes(), 0o666))
		}()
	}
	for _, st := range suites {
		outcomes, err := writeTable(w, st)
		if err != nil {
			return err
		}
		if s.svg != "" && st.name == chartedSuite {
			var image bytes.Buffer
			if err := s.chart(st.cells, outcomes).WriteSVG(&image); err != nil {
				return err
			}
			if err := os.WriteFile(s.svg, image.Bytes(), 0o666); err != nil {
				return err
			}
		}
	}
	return s.writeNotes(w)
}
