// Peers races fastforward against ONNX Runtime and the Go libraries that can do
// the same work, and prints Markdown tables. A ratio is the other's time divided
// by ours. Every library gets the same weights and inputs, and nothing is timed
// until the outputs agree.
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

	ort "github.com/yalue/onnxruntime_go"

	"github.com/fastforward/fastforward/dot"
)

type settings struct {
	suite, run, peers regexp.Regexp
	path              dot.Path
	budget            time.Duration
	svg, profile      string
	pages             []string
	models            string
}

func main() {
	if err := parseFlags(os.Args[1:]).race(os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

// parseFlags exits with the usage on a bad argument.
func parseFlags(args []string) settings {
	s := settings{path: dot.Paths()[0]}
	all := regexp.MustCompile("")
	flags := flag.NewFlagSet("peers", flag.ExitOnError)
	flags.TextVar(&s.suite, "suite", all, "run the suites that match `regexp`: workloads, shapes, batches, quantized, quantized-shapes,\n"+
		"quantized-batches, recommenders, operators, threads, quantized-threads, sequences, sequences-threads, signals, product")
	flags.TextVar(&s.run, "run", all, "run the cases that match `regexp`, such as image/16 or 100/float32")
	flags.TextVar(&s.peers, "peers", all, "race the competitors that match `regexp`: onnxruntime, 'onnxruntime int8', 'onnxruntime padded',\n"+
		"simd, gonum, gonnx, vek, int16, int8, 'int8 file', RunFields, dot.Rows, 'one thread'")
	flags.Func("path", "fastforward's `path`: generic, avx2, avx512 or neon (default the best here)", func(name string) (err error) {
		if s.path, err = dot.ParsePath(name); err != nil {
			return err
		}
		return s.path.Check()
	})
	flags.DurationVar(&s.budget, "time", 100*time.Millisecond, "how long to time each library in each case")
	flags.StringVar(&s.svg, "svg", "", "write a chart of the workloads against ONNX Runtime to `file`")
	flags.Func("page", "update the marked tables of a Markdown `file`, such as README.md; may be repeated", func(file string) error {
		s.pages = append(s.pages, file)
		return nil
	})
	flags.StringVar(&s.profile, "cpuprofile", "", "write a CPU profile to `file`")
	flags.StringVar(&s.models, "models", "", "the `folder` of published models, which run.sh fills")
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
	charted := slices.ContainsFunc(suites, func(st suite) bool { return st.name == floatSuite })
	if s.svg != "" && (!charted || !s.peers.MatchString(runtimeName)) {
		return nil, fmt.Errorf("-svg needs the suite %s and the peer %s", floatSuite, runtimeName)
	}
	if s.pages != nil && (s.peers.String() != "" || s.path != dot.Paths()[0] || s.path != dot.AVX512 && !heldToAVX2()) {
		return nil, errors.New("-page needs a CPU with AVX-512, and takes neither -peers nor -path")
	}
	return suites, nil
}

func (s settings) race(w, progress io.Writer) (err error) {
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
	raced, found := map[string][]line{}, blankFindings(s.suites())
	if err := s.updatePages(found, ""); err != nil { // a wrong page fails before the races
		return err
	}
	for _, st := range suites {
		// Progress that cannot be shown must not fail the run.
		raced[st.name], err = st.race(func(c cell) { _, _ = fmt.Fprintln(progress, st.name, c) }, found)
		if err != nil {
			return err
		}
		if err := errors.Join(printSection(w, st.name, st.markdown(raced[st.name])), s.updatePages(found, "")); err != nil {
			return err
		}
	}
	if s.svg != "" {
		if err := writeChart(s.svg, s.chart(raced[floatSuite], raced[quantizedSuite])); err != nil {
			return err
		}
	}
	// The page describes the run on the best path, and must keep the version of ONNX Runtime.
	if err := printSection(w, "setting", s.setting()); err != nil || heldToAVX2() || !ort.IsInitialized() {
		return err
	}
	return s.updatePages(found, s.setting())
}

func printSection(w io.Writer, name, text string) error {
	if heldToAVX2() {
		name += "-avx2"
	}
	_, err := fmt.Fprintf(w, "### %s\n\n%s\n", name, text)
	return err
}

func (s settings) updatePages(found findings, setting string) (err error) {
	for _, page := range s.pages {
		err = errors.Join(err, updatePage(page, pageTables(), found, heldToAVX2(), setting))
	}
	return err
}
