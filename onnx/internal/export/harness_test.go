package export_test

import (
	"bytes"
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/onnx/internal/export"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

var folder = flag.String("write", "", "write each saved file and its rows into this folder, for testdata/saved/check.py")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile[T dot.Float](t testing.TB, g *graph.Graph[T], opts ...forward.Option) *forward.Network[T] {
	t.Helper()
	settings, err := network.NewSettings(opts)
	must(t, err)
	n, err := network.New(g, settings)
	must(t, err)
	return (*forward.Network[T])(n)
}

func save[T dot.Float](t testing.TB, n *forward.Network[T]) []byte {
	t.Helper()
	var file bytes.Buffer
	must(t, onnx.Write(&file, n))
	return file.Bytes()
}

func load[T dot.Float](t testing.TB, file []byte, opts ...forward.Option) *forward.Network[T] {
	t.Helper()
	file = bytes.Clone(file)
	defer clear(file) // The network must not go on reading it.
	m, err := onnx.LoadBytes[T](file, opts...)
	must(t, err)
	return m.Network
}

func decode(t testing.TB, file []byte) *ir.Model {
	t.Helper()
	m, err := ir.Decode(bytes.Clone(file))
	must(t, err)
	return m
}

// withoutMetadata returns a file that only its operators describe, as to any other runtime.
func withoutMetadata(t testing.TB, file []byte) []byte {
	m := decode(t, file)
	m.Metadata = nil
	return m.Encode()
}

const rows = 5

// A column holds the rows of one field. Numbers of any type are in floats, unless they are Int.
type column[T dot.Float] struct {
	forward.Field
	floats []T
	ints   []int64
	texts  []string
}

// columns returns fields with so many elements each. Integers lie between -ids and ids.
func columns[T dot.Float](fields []forward.Field, ids int, size func(forward.Field) int) (list []column[T], data []forward.Data) {
	r := rand.New(rand.NewPCG(2, 3))
	for _, f := range fields {
		c := column[T]{Field: f}
		for range size(f) {
			switch n := r.IntN(4001) - 2000; f.Type {
			case forward.Text:
				c.texts = append(c.texts, oneOf(r, words...))
			case forward.Int:
				c.ints = append(c.ints, int64(n%ids))
			case forward.Bool:
				c.floats = append(c.floats, T(n&1))
			default:
				c.floats = append(c.floats, T(n)/1000)
			}
		}
		switch list = append(list, c); f.Type {
		case forward.Text:
			data = append(data, forward.Strings(f.Name, c.texts))
		case forward.Int:
			data = append(data, forward.Ints(f.Name, c.ints))
		default:
			data = append(data, forward.Floats(f.Name, c.floats))
		}
	}
	return list, data
}

// runAt returns some inputs, and the outputs for them. The first open axis has one of
// the lengths in each row, and each further axis has one step more than the one before.
func runAt[T dot.Float](n *forward.Network[T], ids int, lengths [rows]int) (inputs, outputs []column[T], err error) {
	steps := map[string][]int{"": slices.Repeat([]int{1}, rows)}
	inputs, in := columns[T](n.Signature().Inputs, ids, func(f forward.Field) (size int) {
		if steps[f.Axis] == nil {
			steps[f.Axis] = slices.Clone(lengths[:])
			for i := range lengths {
				lengths[i]++
			}
		}
		for _, count := range steps[f.Axis] {
			size += count * f.Width
		}
		return size
	})
	for i, c := range inputs {
		if c.Axis != "" {
			in[i] = in[i].WithLengths(steps[c.Axis])
		}
	}
	outputs, out := columns[T](n.Signature().Outputs, ids, func(f forward.Field) (size int) {
		if err == nil {
			size, err = n.OutputSize(f.Name, in)
		}
		return size
	})
	return inputs, outputs, cmp.Or(err, n.RunFields(out, in))
}

// run returns the outputs for rows that depend on the fields alone. The records of stored files rely on those rows.
func run[T dot.Float](t testing.TB, n *forward.Network[T]) []column[T] {
	t.Helper()
	_, outputs, err := runAt(n, 7, [rows]int{3, 0, 1, 7, 2})
	for _, lengths := range [][rows]int{{9, 12, 8, 20, 10}, {4, 6, 5, 3, 6}} {
		if err != nil { // A real model may need other lengths, and smaller ids.
			_, outputs, err = runAt(n, 2, lengths)
		}
	}
	must(t, err)
	return outputs
}

// compare allows floats to differ by tolerance × (1 + their size). With none, it compares bits.
func compare[T, U dot.Float](t testing.TB, got []column[T], want []column[U], tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d outputs, want %d", len(got), len(want))
	}
	for i, w := range want {
		g := got[i]
		same := g.Field == w.Field && reflect.DeepEqual(g.ints, w.ints) && reflect.DeepEqual(g.texts, w.texts)
		for j := 0; same && j < len(w.floats); j++ {
			a, b := float64(g.floats[j]), float64(w.floats[j])
			same = math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b)/(1+math.Abs(b)) < tolerance
		}
		if !same {
			t.Errorf("got %v, want %v", g, w)
		}
	}
}

// hasFixedAxis tells of a network whose axes may be merged by loading: those of one fixed length are one.
func hasFixedAxis[T dot.Float](n *forward.Network[T]) bool {
	return slices.ContainsFunc((*network.Network[T])(n).Structure().Axes, func(a graph.AxisInfo) bool { return !a.Given && a.From == nil })
}

func operations[T dot.Float](n *forward.Network[T]) []forward.Operation {
	list := n.Operations()
	for i := 0; hasFixedAxis(n) && i < len(list); i++ {
		list[i].Axis, list[i].InnerAxis = "", ""
	}
	return list
}

// checkRoundTrip checks that n loads back as it is, and returns its file.
func checkRoundTrip[T dot.Float](t *testing.T, n *forward.Network[T]) []byte {
	t.Helper()
	file := save(t, n)
	writeForCheck(t, n, file)
	if restore[T](decode(t, file)) == nil {
		t.Fatal("the file is not restored")
	}
	loaded := load[T](t, file)
	compare(t, run(t, loaded), run(t, n), 0)
	if got, want := loaded.Signature(), n.Signature(); !reflect.DeepEqual(got, want) {
		t.Errorf("got signature %v, want %v", got, want)
	}
	if got, want := operations(loaded), operations(n); !reflect.DeepEqual(got, want) {
		t.Errorf("got operations %v, want %v", got, want)
	}
	got, err := loaded.Weights()
	must(t, err)
	want, err := n.Weights()
	must(t, err)
	must(t, testkit.SameBits(got, want))
	// The metadata holds the names, roles and sharing of the parameters.
	if !hasFixedAxis(n) && !bytes.Equal(save(t, loaded), file) {
		t.Error("the second file is not the first")
	}
	return file
}

// writeForCheck stores inputs and their outputs, at several lengths, as the initializers of a second file.
func writeForCheck[T dot.Float](t *testing.T, n *forward.Network[T], file []byte) {
	if *folder == "" {
		return
	}
	var m ir.Model
	for _, c := range []struct{ ids, length int }{{7, 5}, {2, 19}, {7, 1}, {7, 0}} {
		inputs, outputs, err := runAt(n, c.ids, [rows]int(slices.Repeat([]int{c.length}, rows)))
		if err != nil {
			continue // These rows do not suit the network.
		}
		for _, c := range slices.Concat(inputs, outputs) {
			dims := []int64{rows, int64(len(c.floats)+len(c.ints)+len(c.texts)) / rows}
			tensor := ir.FloatTensor(ir.Float64, dims, c.floats...)
			if c.ints != nil {
				tensor = ir.IntTensor(ir.Int64, dims, c.ints...)
			} else if c.texts != nil {
				tensor = &ir.Tensor{Type: ir.String, Dims: dims, Strings: c.texts}
			}
			m.Initializers = append(m.Initializers, *tensor)
		}
	}
	must(t, os.MkdirAll(*folder, 0o777))
	path := filepath.Join(*folder, strings.ReplaceAll(t.Name(), "/", "."))
	must(t, os.WriteFile(path+".onnx", file, 0o666))
	must(t, os.WriteFile(path+".rows", m.Encode(), 0o666))
}

func restore[T dot.Float](m *ir.Model) *graph.Graph[T] {
	g, _ := export.Restore[T](m, int64(len(m.Encode())))
	return g
}
