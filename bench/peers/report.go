package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/fastforward/fastforward/bench"
)

// The suites that the chart shows.
const (
	floatSuite     = "workloads"
	quantizedSuite = "quantized"
)

// setting says what the tables were measured with.
func (s settings) setting() string {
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
	if heldToAVX2() {
		versions = append(versions, "all held to AVX2 without VNNI")
	}
	return fmt.Sprintf("%s, %d cores, path %v, %v for each competitor.\n%s.\n",
		bench.CPU(), runtime.NumCPU(), s.path, s.budget, strings.Join(versions, ", "))
}

// chart shows ONNX Runtime's time divided by ours, with a series for each batch
// size: float32 against float32, and then int8 against int8 with both errors.
func (s settings) chart(floats, quantized []line) bench.Chart {
	chart := bench.Chart{Title: "Speed relative to ONNX Runtime", Subtitle: fmt.Sprintf("%s, %v, one thread each", bench.CPU(), s.path)}
	for _, rows := range usualRows {
		chart.Series = append(chart.Series, strings.Replace(fmt.Sprint(rows, " rows"), "1 rows", "1 row", 1))
	}
	group := func(l line, ours, theirs string) bench.Group {
		g := bench.Group{Name: l.subject, Ratios: make([]float64, len(usualRows))}
		for i, rows := range usualRows {
			if j := slices.Index(l.variants, fmt.Sprint(rows)); j >= 0 {
				g.Ratios[i] = l.outcomes[j].ratio(ours, theirs)
			}
		}
		return g
	}
	for _, l := range floats {
		g := group(l, ourName, runtimeName)
		g.Section = "float32 against its float32"
		chart.Groups = append(chart.Groups, g)
	}
	for _, l := range quantized {
		if slices.ContainsFunc(floats, func(f line) bool { return f.subject == l.subject }) {
			g := group(l, int8Name, runtimeInt8Name)
			g.Section = "Int8 against its dynamic int8"
			g.Notes = []string{"our error " + worstError(l.outcomes, int8Name), "its error " + worstError(l.outcomes, runtimeInt8Name)}
			if l.outcomes[0][int8Name].deviation.Largest() == 0 {
				g.Notes[0] = "ours stays float32"
			}
			chart.Groups = append(chart.Groups, g)
		}
	}
	return chart
}

func writeChart(file string, chart bench.Chart) error {
	var image bytes.Buffer
	if err := chart.WriteSVG(&image); err != nil {
		return err
	}
	return os.WriteFile(file, image.Bytes(), 0o666)
}
