package bench

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/klauspost/cpuid/v2"

	"github.com/fastforward/fastforward/dot"
)

// goSamples is how many lines [Report.WriteGo] gives benchstat for one result.
const goSamples = 10

// A Report holds the timings of one run.
type Report struct {
	cpu, precision string
	threads        int
	paths          []dot.Path // the generic one first
	cases          []measured
}

// A subject names the work of one case.
type subject struct {
	name    string
	size    int // rows, or a product's elements
	product bool
}

func (s subject) String() string { return s.name + "/" + strconv.Itoa(s.size) }

func (s subject) rows() float64 {
	if s.product {
		return 1
	}
	return float64(s.size)
}

// measured is one case on every path.
type measured struct {
	subject
	flops       float64   // of one call, skipped zeros included
	timings     []Timing  // by path
	differences []float64 // from the generic path, by path
	peaks       []float64 // GFLOP/s of one core, by path
}

func (m measured) speedUp(path int) float64 {
	return m.timings[0].Median() / m.timings[path].Median()
}

// peak returns a path's median peak over the cases.
func (r *Report) peak(path int) float64 {
	peaks := make([]float64, len(r.cases))
	for i, c := range r.cases {
		peaks[i] = c.peaks[path]
	}
	return median(peaks)
}

// CPU describes this machine's processor.
func CPU() string {
	name := strings.TrimSpace(cpuid.CPU.BrandName)
	if name == "" {
		return runtime.GOARCH
	}
	if cpuid.CPU.Family == 0 {
		return name
	}
	// A virtual machine's brand name often leaves out the generation.
	return fmt.Sprintf("%s (family %d, model %d)", name, cpuid.CPU.Family, cpuid.CPU.Model)
}

func (r *Report) settings() string {
	if r.threads == 1 {
		return r.precision + ", one thread"
	}
	return fmt.Sprintf("%s, up to %d threads", r.precision, r.threads)
}

// WriteText writes the report as a table for people.
func (r *Report) WriteText(w io.Writer) error {
	var b bytes.Buffer
	peaks := make([]string, len(r.paths))
	for i, p := range r.paths {
		peaks[i] = p.String() + " " + significant(r.peak(i))
	}
	fmt.Fprintf(&b, "CPU       %s\n", r.cpu)
	fmt.Fprintf(&b, "Run       %s, %s %s/%s\n", r.settings(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(&b, "FMA peak  %s GFLOP/s on one core\n\n", strings.Join(peaks, ", "))

	lines := []string{"case\tpath\ttime/call\trows/s\tGFLOP/s\tof peak\tspeed-up\tmax diff\t"}
	for _, c := range r.cases {
		name, cores := printable(c.String()), float64(r.threads)
		if c.product {
			cores = 1
		}
		for i, p := range r.paths {
			ns := c.timings[i].Median()
			lines = append(lines, fmt.Sprintf("%s\t%v\t%s\t%s\t%s\t%.0f%%\t%s\t%.2g\t",
				name, p, FormatTime(ns), formatCount(c.rows()*1e9/ns), significant(c.flops/ns),
				100*c.flops/ns/(cores*c.peaks[i]), FormatRatio(c.speedUp(i)), c.differences[i]))
			name = ""
		}
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.AlignRight)
	if _, err := io.WriteString(table, strings.Join(lines, "\n")+"\n"); err != nil {
		return err
	}
	if err := table.Flush(); err != nil {
		return err
	}
	b.WriteString("\nA case is network/rows or product/elements. Times are medians. Speed-up and difference\n" +
		"are against generic. A share is of the path's own peak, measured alongside.\n" +
		"It can exceed 100%: GFLOP/s counts the products of zero inputs, which may be skipped.\n")
	_, err := b.WriteTo(w)
	return err
}

// WriteGo writes the report in Go's benchmark format, with several samples of
// each result so that benchstat can tell a change from noise.
func (r *Report) WriteGo(w io.Writer) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\ncpu: %s\n", runtime.GOOS, runtime.GOARCH, r.cpu)
	for _, c := range r.cases {
		name := fmt.Sprintf("Product/n=%d", c.size)
		if !c.product {
			name = fmt.Sprintf("Run/model=%s/rows=%d/threads=%d", benchmarkWord(c.name), c.size, r.threads)
		}
		for i, p := range r.paths {
			t := c.timings[i]
			groups := min(goSamples, len(t.Samples))
			for g := range groups {
				turns := t.Samples[g*len(t.Samples)/groups : (g+1)*len(t.Samples)/groups]
				ns := median(turns)
				fmt.Fprintf(&b, "Benchmark%s/type=%s/path=%v\t%d\t%.3f ns/op\t%.4g GFLOP/s\n",
					name, r.precision, p, t.Calls*len(turns), ns, c.flops/ns)
			}
		}
	}
	_, err := b.WriteTo(w)
	return err
}

// WriteSVG writes a chart of each path's speed-up over the generic one.
func (r *Report) WriteSVG(w io.Writer) error {
	chart := Chart{Title: "Speed-up over the generic path", Subtitle: r.cpu + ", " + r.settings()}
	first := min(1, len(r.paths)-1) // generic against itself only where there is nothing else
	for _, p := range r.paths[first:] {
		chart.Series = append(chart.Series, p.String())
	}
	for _, c := range r.cases {
		group := Group{Name: c.String()}
		for i := first; i < len(r.paths); i++ {
			group.Ratios = append(group.Ratios, c.speedUp(i))
		}
		chart.Groups = append(chart.Groups, group)
	}
	return chart.WriteSVG(w)
}

// printable keeps a file's name from breaking the table's lines or columns.
func printable(name string) string {
	return underscore(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

// benchmarkWord keeps a file's name one field of a benchmark's name.
func benchmarkWord(name string) string {
	return underscore(name, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' || r == '/' })
}

func underscore(s string, unfit func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unfit(r) {
			return '_'
		}
		return r
	}, s)
}
