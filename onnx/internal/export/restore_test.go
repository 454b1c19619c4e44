package export_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/export"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

const outlineKey = "fastforward.graph"

func restore[T dot.Float](m *ir.Model) *graph.Graph[T] {
	g, _ := export.Restore[T](m, int64(len(m.Encode())))
	return g
}

// Whichever of the two is changed, a file means what its operators say.
func TestOutlineMustMatchOperators(t *testing.T) {
	file := save(t, stack[float32](t, forward.LeakyReLU(0.5), []int{3, 5, 2}))
	outline := func(old, changed string) func(*ir.Model) {
		return func(m *ir.Model) { m.Metadata[outlineKey] = strings.Replace(m.Metadata[outlineKey], old, changed, 1) }
	}
	for name, change := range map[string]func(*ir.Model){
		"operator":       func(m *ir.Model) { m.Nodes[1].Op = "Elu" },
		"attribute":      func(m *ir.Model) { m.Nodes[1].Attributes[0].Floats[0] = 0.25 },
		"wiring":         func(m *ir.Model) { m.Nodes[2].Inputs[0] = m.Nodes[0].Outputs[0] },
		"opset":          func(m *ir.Model) { m.Opsets[""] = 12 },
		"activation":     outline("leaky_relu", "elu"),
		"its parameter":  outline("(0.5)", "(0.25)"),
		"arithmetic":     outline(`"kind":"dense"`, `"kind":"dense","name":"int8"`),
		"bias":           outline(`"parameters":[0,1]`, `"parameters":[0]`),
		"operand":        outline(`"of":[2]`, `"of":[9]`),
		"parameter":      outline(`"parameters":[2]`, `"parameters":[-1]`),
		"classes":        outline(`"outputs"`, `"classes":["a","b"],"outputs"`),
		"name":           outline(`"name":"output"`, `"name":"other"`),
		"later format":   outline(`"format":2`, `"format":3`),
		"broken outline": outline("{", ""),
	} {
		t.Run(name, func(t *testing.T) {
			m := decode(t, file)
			change(m)
			if restore[float32](m) != nil {
				t.Error("the outline was trusted")
			}
			compare(t, run(t, load[float32](t, m.Encode())), run(t, load[float32](t, withoutOutline(t, m.Encode()))), 0)
		})
	}
}

func TestEditedWeightsCount(t *testing.T) {
	m := decode(t, save(t, stack[float32](t, forward.ReLU, []int{3, 2})))
	copy(m.Initializers[0].Data, ir.Float32.AppendFloat(nil, 42))
	if g := restore[float32](m); g == nil || g.Parameters[0].Floats[0] != 42 {
		t.Errorf("got %v", g)
	}
}

func TestRestoreInAnotherType(t *testing.T) {
	narrow, wide := stack[float32](t, forward.GELU, []int{3, 5, 2}), stack[float64](t, forward.GELU, []int{3, 5, 2})
	checkSameLayers(t, load[float64](t, save(t, narrow)), wide)
	checkSameLayers(t, load[float32](t, save(t, wide)), narrow)

	quantized := stack[float32](t, forward.ReLU, []int{64, 64}, forward.WithQuantization(forward.Int16))
	compare(t, run(t, load[float64](t, save(t, quantized))), run(t, quantized), 1e-3)
}

func checkSameLayers[T dot.Float](t *testing.T, loaded, n *forward.Network[T]) {
	got, err := loaded.Layers()
	if want, _ := n.Layers(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got layers %v, %v; want %v", got, err, want)
	}
}

func TestExpansionIsBounded(t *testing.T) {
	b := graph.NewBuilder[float32]()
	x := b.Input("x", graph.Float, 4)
	g, err := b.Finish([]graph.Output{{Name: "y", Value: b.Apply(graph.ReLU, x, 4)}}, graph.Classifier{})
	must(t, err)
	m, err := export.Model(g)
	must(t, err)

	const wide = 1 << 25
	m.Inputs[0].Dims[1], m.Outputs[0].Dims[1] = wide, wide
	m.Metadata[outlineKey] = strings.ReplaceAll(m.Metadata[outlineKey], ":4", ":33554432")
	if restore[float32](m) != nil {
		t.Error("a few bytes were allowed rows of 128 MiB")
	}
	if g, _ = export.Restore[float32](m, 1<<30); g == nil {
		t.Fatal("a large file was not")
	}
	if _, err := export.Model(g); err == nil || !strings.Contains(err.Error(), "too wide") {
		t.Errorf("got %v for a file that would not load", err)
	}
}

// If this fails, the spelling of a node has changed. That needs a new format, and Restore must keep the old one.
func TestSecondFormatIsRestored(t *testing.T) {
	inBothTypes(t, checkSecondFormat[float32], checkSecondFormat[float64])
}

func checkSecondFormat[T dot.Float](t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("..", "..", "..", "testdata", "saved", "v2", "*."+filepath.Base(t.Name())+".onnx"))
	if len(paths) == 0 {
		t.Fatal("there are no files", err)
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		must(t, err)
		if restore[T](decode(t, file)) == nil {
			t.Fatalf("%s is not restored", path)
		}
		n := load[T](t, file)
		if !bytes.Equal(save(t, n), file) {
			t.Errorf("%s is saved differently", path)
		}
	}
}

// smallFiles returns a file for each kind of node.
func smallFiles(t testing.TB) (files [][]byte) {
	samples := everything[float32]()
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		if s := samples[name]; strings.HasPrefix(name, "kind") || name == "integer layers" {
			s.outputs = s.outputs[:2]
			files = append(files, save(t, compile(t, s.finish(t))))
		}
	}
	return files
}

// checkOtherOutline demands that whatever is restored from a changed outline builds, and means the same.
func checkOtherOutline(t *testing.T, file []byte, outline string) {
	m := decode(t, file)
	m.Metadata[outlineKey] = outline
	if g := restore[float32](m); g != nil {
		got, want := run(t, compile(t, g)), run(t, load[float32](t, file))
		for i := range got {
			got[i].Name = want[i].Name
		}
		compare(t, got, want, 0)
	}
}

func TestEveryNumberOfAnOutline(t *testing.T) {
	if testing.Short() {
		t.Skip("it restores thousands of files")
	}
	for _, file := range smallFiles(t) {
		outline := decode(t, file).Metadata[outlineKey]
		for _, at := range regexp.MustCompile(`\d+`).FindAllStringIndex(outline, -1) {
			for _, number := range []string{"-1", "0", "1", "3", "67108864", "4294967296", "9223372036854775807"} {
				checkOtherOutline(t, file, outline[:at[0]]+number+outline[at[1]:])
			}
		}
	}
}

func FuzzOutline(f *testing.F) {
	files := smallFiles(f)
	for i, file := range files {
		f.Add(uint8(i), decode(f, file).Metadata[outlineKey])
	}
	f.Fuzz(func(t *testing.T, which uint8, outline string) {
		checkOtherOutline(t, files[int(which)%len(files)], outline)
	})
}

func TestTensorsAreNamedAfterLayers(t *testing.T) {
	var got []string
	for _, tensor := range decode(t, save(t, stack[float32](t, forward.ReLU, []int{3, 5, 2}))).Initializers {
		got = append(got, tensor.Name)
	}
	if want := []string{"layer0.weight", "layer0.bias", "layer1.weight"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
