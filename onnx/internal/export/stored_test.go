package export_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
)

var storedFolder = flag.String("stored", "../../../testdata/saved", "the folder of files that earlier releases wrote")

// TestStoredFilesOpenWhole compares each stored file with what was recorded when it was written.
func TestStoredFilesOpenWhole(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(*storedFolder, "recorded.txt"))
	must(t, err)
	recorded := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		recorded[name] = rest
	}
	paths, err := filepath.Glob(filepath.Join(*storedFolder, "v*", "*.onnx"))
	if len(paths) != len(recorded) {
		t.Error(len(paths), "files have", len(recorded), "records", err)
	}
	for _, path := range paths {
		name := filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile(path)
			must(t, err)
			// The lowering may give the same record, but it would lose the names and roles of the weights.
			if m := decode(t, file); !strings.HasPrefix(name, "v1/") && restore[float32](m) == nil && restore[float64](m) == nil {
				t.Error("the file is not restored")
			}
			var got string
			if strings.HasSuffix(name, ".float64.onnx") {
				got = record(t, load[float64](t, file))
			} else {
				got = record(t, load[float32](t, file))
			}
			if want := recorded[name]; withoutGenericResults(got) != withoutGenericResults(want) {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

// withoutGenericResults drops the results from a record where only the generic path runs. Its bits are its own.
func withoutGenericResults(record string) string {
	if dot.Paths()[0] != dot.Generic {
		return record
	}
	return regexp.MustCompile(`results=\w+`).ReplaceAllString(record, "")
}

// record sums up a network: its fields, the bits of its results and weights, and the arithmetic of its layers.
func record[T dot.Float](t *testing.T, n *forward.Network[T]) string {
	var fields, results, arithmetic strings.Builder
	g := (*network.Network[T])(n).Structure()
	for _, p := range g.Inputs {
		fmt.Fprintln(&fields, p.Name, p.Type, p.Width, g.Nodes[p.Node].Type)
	}
	if c := g.Classifier; c.Classes != nil {
		fmt.Fprintf(&fields, "%q %q %v %v %v", c.Classes, c.LabelName, c.Output, c.Multilabel, T(c.Threshold))
	}
	for _, c := range run(t, n) {
		fmt.Fprintln(&fields, c.Name, c.Type, c.Width)
		fmt.Fprintf(&results, "%v %v %q", bitsOf(c.floats), c.ints, c.texts)
	}
	weights, err := n.Weights()
	must(t, err)
	for _, node := range g.Nodes {
		switch {
		case node.Kind != graph.Dense:
		case node.Scaling == nil:
			arithmetic.WriteByte("fwb"[node.Quantization])
		case node.Scaling.Dynamic:
			arithmetic.WriteByte('d')
		default:
			arithmetic.WriteByte('s')
		}
	}
	digest := func(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }
	return fmt.Sprintf("fields=%s results=%s weights=%s layers=%s",
		digest(fields.String()), digest(results.String()), digest(fmt.Sprint(bitsOf(weights))), &arithmetic)
}

// bitsOf gives every NaN the same bits, since CPUs differ in those.
func bitsOf[T dot.Float](values []T) []uint64 {
	bits := make([]uint64, len(values))
	for i, v := range values {
		if bits[i] = math.Float64bits(float64(v)); math.IsNaN(float64(v)) {
			bits[i] = math.MaxUint64
		}
	}
	return bits
}
