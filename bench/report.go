package bench

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/klauspost/cpuid/v2"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/internal/profile"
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

// measured is one case in all its variants.
type measured struct {
	subject
	flops   float64   // of one call, skipped zeros included
	results []result  // the first is the generic path's
	peaks   []float64 // GFLOP/s of one core, by path

	profiled string // the path and the arithmetic of the profile, if there is one
	profile  profile.Profile
}

type result struct {
	Variant
	arithmetic string
	timing     Timing
	inaccuracy inaccuracy
}

func (m measured) speedUp(r result) float64 { return m.results[0].timing.Median() / r.timing.Median() }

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

	lines := []string{"case\tpath\tarithmetic\ttime/call\trows/s\tGFLOP/s\tof peak\tspeed-up\tmax diff\terror\t"}
	for _, c := range r.cases {
		name, cores := printable(c.String()), float64(r.threads)
		if c.product {
			cores = 1
		}
		for _, v := range c.results {
			ns, peak := v.timing.Median(), c.peaks[slices.Index(r.paths, v.Path)]
			lines = append(lines, fmt.Sprintf("%s\t%v\t%s\t%s\t%s\t%s\t%.0f%%\t%s\t%.2g\t%v\t",
				name, v.Path, v.arithmetic, FormatTime(ns), formatCount(c.rows()*1e9/ns), significant(c.flops/ns),
				100*c.flops/ns/(cores*peak), FormatRatio(c.speedUp(v)), v.inaccuracy.Largest(), v.inaccuracy))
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
	b.WriteString("\nA case is network/rows or product/elements. Times are medians. Speed-up, difference and error\n" +
		"are against a case's first line; the error is the root mean square, as a share of the output's.\n" +
		"The peak is the path's own in floats, measured alongside. A share of it can exceed 100%:\n" +
		"integers are faster, and GFLOP/s counts the products of zero inputs, which may be skipped.\n")
	if variant := r.cases[0].profiled; variant != "" {
		var profiles []profile.Profile
		for _, c := range r.cases {
			profiles = append(profiles, c.profile)
		}
		b.WriteString("\n" + profile.Table(variant, profiles))
	}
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
		for _, v := range c.results {
			t := v.timing
			groups := min(goSamples, len(t.Samples))
			for g := range groups {
				turns := t.Samples[g*len(t.Samples)/groups : (g+1)*len(t.Samples)/groups]
				ns := median(turns)
				fmt.Fprintf(&b, "Benchmark%s/type=%s/path=%v\t%d\t%.3f ns/op\t%.4g GFLOP/s",
					name, v.arithmetic, v.Path, t.Calls*len(turns), ns, c.flops/ns)
				if v.Quantization != 0 {
					fmt.Fprintf(&b, "\t%.2g relative-error", v.inaccuracy.Relative())
				}
				b.WriteByte('\n')
			}
		}
	}
	_, err := b.WriteTo(w)
	return err
}

// WriteSVG writes a chart of each variant's speed-up over the generic path, with the errors of the quantised ones.
func (r *Report) WriteSVG(w io.Writer) error {
	chart := Chart{Title: "Speed-up over the generic path", Subtitle: r.cpu + ", " + r.settings()}
	for _, c := range r.cases {
		group := Group{Name: c.String()}
		// The generic path is shown against itself only where there is no other.
		for i, v := range c.results[min(1, len(r.paths)-1):] {
			name := v.Path.String()
			if v.Quantization != 0 {
				name += " " + v.arithmetic
				group.Notes = append(group.Notes, fmt.Sprintf("%s: error %v", name, v.inaccuracy))
			}
			if i == len(chart.Series) { // products lack the quantised variants, which come last
				chart.Series = append(chart.Series, name)
			}
			group.Ratios = append(group.Ratios, c.speedUp(v))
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
