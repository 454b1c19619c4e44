package export_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx/internal/export"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

const metadataKey = "fastforward.graph"

func storedFile(t testing.TB, name string) []byte {
	file, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", "saved", name))
	must(t, err)
	return file
}

// An edit changes one thing in a model, and reports whether it found that thing.
type edit func(m *ir.Model) bool

func inMetadata(old, changed string) edit {
	return func(m *ir.Model) bool {
		found := strings.Contains(m.Metadata[metadataKey], old)
		m.Metadata[metadataKey] = strings.Replace(m.Metadata[metadataKey], old, changed, 1)
		return found
	}
}

// inOperator changes the first operator of a name, in the graph or else in a function.
func inOperator(op string, change func(n *ir.Node)) edit {
	return func(m *ir.Model) bool {
		lists := [][]ir.Node{m.Nodes}
		for _, f := range m.Functions {
			lists = append(lists, f.Nodes)
		}
		for _, nodes := range lists {
			if i := slices.IndexFunc(nodes, func(n ir.Node) bool { return n.Op == op }); i >= 0 {
				change(&nodes[i])
				return true
			}
		}
		return false
	}
}

// However a file is edited, it means what its operators say.
func TestOperatorsCount(t *testing.T) {
	edits := map[string]edit{
		"operator":       inOperator("Relu", func(n *ir.Node) { n.Op = "Tanh" }),
		"rounding":       inOperator("Round", func(n *ir.Node) { n.Op = "Floor" }),
		"wiring":         inOperator("Sub", func(n *ir.Node) { slices.Reverse(n.Inputs) }),
		"attribute":      inOperator("Gemm", func(n *ir.Node) { n.Attributes = append(n.Attributes, ir.Float("alpha", 2)) }),
		"bias":           inOperator("Gemm", func(n *ir.Node) { n.Inputs = n.Inputs[:2] }),
		"opset":          func(m *ir.Model) bool { m.Opsets[""] = 19; return true },
		"later format":   inMetadata(`"format":`, `"format":9`),
		"broken JSON":    inMetadata("{", ""),
		"other type":     inMetadata("{", `{"float64":true,`),
		"name of output": inMetadata(`"name":"output"`, `"name":"other"`),
		"hidden operator": func(m *ir.Model) bool {
			tanh := ir.Node{Op: "Tanh", Inputs: []string{"x"}, Outputs: []string{"y"}}
			m.Functions = append(m.Functions, ir.Function{Name: "Relu", Inputs: tanh.Inputs, Outputs: tanh.Outputs, Nodes: []ir.Node{tanh}})
			return true
		},
	}
	files := map[string][]byte{
		"format 2": storedFile(t, "v2/int8_stack.float32.onnx"),
		"today":    save(t, stack[float32](t, forward.ReLU, []int{64, 72, 3}, forward.WithQuantization(forward.Int8))),
	}
	for format, file := range files {
		for name, change := range edits {
			t.Run(format+"/"+name, func(t *testing.T) {
				m := decode(t, file)
				if !change(m) {
					t.Fatal("there is nothing to edit")
				}
				compare(t, run(t, load[float32](t, m.Encode())), run(t, load[float32](t, withoutMetadata(t, m.Encode()))), 1e-4)
			})
		}
	}
}

func TestMetadataCannotRoundIntegers(t *testing.T) {
	s := newSampler[float32](1)
	s.output(s.values[1])
	m := decode(t, save(t, compile(t, s.finish(t))))
	if !inMetadata(`"name":"ids"`, `"name":"ids","asFloat":true`)(m) || restore[float32](m) != nil {
		t.Error("integers that the operators keep exact would pass through floats")
	}
}

// Tools rename nodes and values, fix the batch and change weights. None of that costs a layer its arithmetic.
func TestHarmlessEditsKeepArithmetic(t *testing.T) {
	for _, file := range [][]byte{
		storedFile(t, "v2/int8_stack.float32.onnx"),
		save(t, stack[float32](t, forward.ReLU, []int{64, 72, 3}, forward.WithQuantization(forward.Int8))),
	} {
		m := decode(t, file)
		m.Inputs[0].Dims[0], m.Inputs[0].Name = 1, "renamed input"
		for i := range m.Nodes {
			n := &m.Nodes[i]
			n.Name = "node"
			for _, names := range [][]string{n.Inputs, n.Outputs} {
				for j, name := range names {
					if name != "output" && !slices.ContainsFunc(m.Initializers, func(t ir.Tensor) bool { return t.Name == name }) {
						names[j] = "renamed " + name
					}
				}
			}
		}
		last := m.Initializers[slices.IndexFunc(m.Initializers, func(t ir.Tensor) bool { return t.Name == "layer1.weight" })]
		copy(last.Data, ir.Float32.AppendFloat(nil, 42))
		n := load[float32](t, m.Encode())
		weights, err := n.Weights()
		must(t, err)
		if first := n.Operations()[0]; !strings.HasPrefix(first.Name, "dense_int8") || weights[64*72+72] != 42 || n.Signature().Inputs[0].Name != "renamed input" {
			t.Errorf("got %v, %v and the weight %v", n.Operations(), n.Signature(), weights[64*72+72])
		}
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

// The lowering takes an initializer that is not finite for a damaged weight, unless Save wrote it.
func TestOperatorsWithInfinitiesLoad(t *testing.T) {
	s := newSampler[float32](1)
	bounds := s.Literal(1, float32(math.Inf(1)), float32(math.NaN()))
	s.output(s.Combine(graph.Greater, s.Slice(s.values[0], 0, 3), bounds))
	s.output(s.Lookup(s.Floats(graph.Literal, 1, float32(math.NaN())), s.positions(1, 1)))
	n := compile(t, s.finish(t))
	compare(t, run(t, load[float32](t, withoutMetadata(t, save(t, n)))), run(t, n), 0)
}

// One byte of such a file becomes several floats on the way to a weight.
func TestLargeIntegerLayersLoadAsOperators(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs millions of weights")
	}
	n := stack[float32](t, forward.Identity, []int{3000, 3000}, forward.WithQuantization(forward.Int8))
	compare(t, run(t, load[float32](t, withoutMetadata(t, save(t, n)))), run(t, n), 0.1)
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
