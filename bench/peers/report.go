package main

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/fastforward/fastforward/bench"
)

// writeTable races the cells of st and writes a Markdown table, each line as
// soon as it is measured.
func writeTable(w io.Writer, st suite) ([]outcome, error) {
	header := slices.Concat([]string{"Case", ourName, "GFLOP/s"}, st.peers, []string{"Max diff"})
	widths := slices.Concat([]int{18, len(ourName), 7}, slices.Repeat([]int{17}, len(st.peers)), []int{8})
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width-1) + ":"
	}
	if _, err := fmt.Fprintf(w, "### %s\n\n%s\n%s\n", st.title, tableLine(header, widths), tableLine(rule, widths)); err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, c := range st.cells {
		o, err := c.race()
		if err != nil {
			return nil, fmt.Errorf("%v: %w", c, err)
		}
		if _, err := fmt.Fprintln(w, tableLine(o.columns(c, st.peers), widths)); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	_, err := fmt.Fprintln(w)
	return outcomes, err
}

func (o outcome) columns(c cell, peers []string) []string {
	ours := o.times[ourName]
	columns := []string{c.String(), bench.FormatTime(ours), fmt.Sprintf("%.1f", o.flops/ours)}
	for _, peer := range peers {
		text := "cannot run it"
		if ns, ran := o.times[peer]; ran {
			text = fmt.Sprintf("%s (%s)", bench.FormatTime(ns), bench.FormatRatio(o.ratio(peer)))
		}
		columns = append(columns, text)
	}
	return append(columns, fmt.Sprintf("%.1e", o.difference))
}

func tableLine(columns []string, widths []int) string {
	line := "|"
	for i, text := range columns {
		line += fmt.Sprintf(" %*s |", widths[i], text)
	}
	return line
}

// writeNotes says how to read the tables, and what they were measured with.
func (s settings) writeNotes(w io.Writer) error {
	versions := []string{fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)}
	if ort.IsInitialized() {
		versions = append(versions, "ONNX Runtime "+ort.GetVersion())
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			for _, name := range []string{"yalue/onnxruntime_go", simdName, vekName, gonumName, gonnxName} {
				if strings.HasSuffix(module.Path, "/"+name) {
					versions = append(versions, name+" "+module.Version)
				}
			}
		}
	}
	_, err := fmt.Fprintf(w, "Median time per call; in brackets, that time divided by fastforward's.\n%s, path %v.\n%s.\n",
		bench.CPU(), s.path, strings.Join(versions, ", "))
	return err
}

// chart shows ONNX Runtime's time divided by ours: a group for each network,
// a series for each batch size.
func (s settings) chart(cells []cell, outcomes []outcome) bench.Chart {
	chart := bench.Chart{
		Title:    "Speed relative to ONNX Runtime",
		Subtitle: fmt.Sprintf("%s, %v, float32, one thread each", bench.CPU(), s.path),
	}
	var sizes []int
	for _, c := range cells {
		sizes = append(sizes, c.size)
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	for _, rows := range sizes {
		name := fmt.Sprintf("%d rows", rows)
		if rows == 1 {
			name = "1 row"
		}
		chart.Series = append(chart.Series, name)
	}
	for i, c := range cells {
		if i == 0 || c.subject != cells[i-1].subject {
			chart.Groups = append(chart.Groups, bench.Group{Name: c.subject, Ratios: make([]float64, len(sizes))})
		}
		chart.Groups[len(chart.Groups)-1].Ratios[slices.Index(sizes, c.size)] = outcomes[i].ratio(runtimeName)
	}
	return chart
}
