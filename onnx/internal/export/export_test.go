package export_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/testkit"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

func inBothTypes(t *testing.T, float32, float64 func(*testing.T)) {
	t.Run("float32", float32)
	t.Run("float64", float64)
}

// TestEveryOperation fails for any entry of the tables in package graph that is
// not saved. The lowering, which reads the operators alone, checks the spelling.
func TestEveryOperation(t *testing.T) {
	inBothTypes(t, checkEveryOperation[float32], checkEveryOperation[float64])
}

func checkEveryOperation[T dot.Float](t *testing.T) {
	for name, s := range everything[T]() {
		t.Run(name, func(t *testing.T) {
			n := compile(t, s.finish(t))
			file := checkRoundTrip(t, n)
			compare(t, run(t, load[T](t, withoutMetadata(t, file))), run(t, n), rounding(n))
		})
	}
}

// rounding is how far apart two ways to compute n may be.
func rounding[T dot.Float](n *forward.Network[T]) float64 {
	switch {
	case slices.ContainsFunc(n.Operations(), func(op forward.Operation) bool { return strings.HasPrefix(op.Name, "dense_int16") }):
		return 5e-4 // An input near a tie may move by a step: a length of 7 over 2¹⁵, times a weight of 2.
	case testkit.Is32[T]():
		return 1e-5
	}
	return 1e-13
}

func TestRandomGraphs(t *testing.T) {
	inBothTypes(t, checkRandomGraphs[float32], checkRandomGraphs[float64])
}

func checkRandomGraphs[T dot.Float](t *testing.T) {
	count := 300
	if testing.Short() {
		count = 10
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkRoundTrip(t, compile(t, newSampler[T](seed).grow(1+seed%30).finish(t)))
		})
	}
}

func stack[T dot.Float](t testing.TB, f forward.Activation, widths []int, opts ...forward.Option) *forward.Network[T] {
	s := newSampler[T](1)
	var layers []forward.Layer[T]
	for i, out := range widths[1:] {
		layers = append(layers, forward.Layer[T]{In: widths[i], Out: out, Weights: s.floats(widths[i] * out)})
		if i%2 == 0 {
			layers[i].Bias, layers[i].Activation = s.floats(out), f
		}
	}
	n, err := forward.New(layers, opts...)
	must(t, err)
	return n
}

func TestStacks(t *testing.T) { inBothTypes(t, checkStacks[float32], checkStacks[float64]) }

func checkStacks[T dot.Float](t *testing.T) {
	for _, f := range graph.Functions {
		t.Run(f.Name, func(t *testing.T) {
			n := stack[T](t, forward.Activation(graph.Named(f.Name)), []int{3, 5, 1, 2})
			checkSameLayers(t, load[T](t, checkRoundTrip(t, n)), n)
		})
	}
}

func TestStackIsPlain(t *testing.T) {
	var got []string
	for _, n := range decode(t, save(t, stack[float32](t, forward.ReLU, []int{3, 5, 2}))).Nodes {
		got = append(got, n.Op)
	}
	if want := []string{"Gemm", "Relu", "Gemm"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestQuantizedFilesAreSmaller(t *testing.T) {
	widths := []int{200, 128, 100}
	full := len(save(t, stack[float32](t, forward.ReLU, widths)))
	for q, share := range map[forward.Quantization]float64{forward.Int16: 0.53, forward.Int8: 0.29} {
		t.Run(q.String(), func(t *testing.T) {
			file := checkRoundTrip(t, stack[float32](t, forward.ReLU, widths, forward.WithQuantization(q)))
			if float64(len(file)) > share*float64(full) {
				t.Errorf("it takes %d bytes, and %d in float32", len(file), full)
			}
		})
	}
}

func TestClassifiers(t *testing.T) {
	for name, c := range map[string]graph.Classifier{
		"integers":        {Classes: []string{"-1", "0", "9007199254740993"}, LabelName: "class"},
		"strings":         {Classes: []string{"a", "", "\"größe\"\n"}, LabelName: "output_label"},
		"padded numbers":  {Classes: []string{"01", "2", "3"}},
		"label as scores": {Classes: []string{"a", "b", "c"}, LabelName: "y1"},
		"multilabel":      {Classes: []string{"0", "1", "2"}, Multilabel: true, Threshold: 0.25, LabelName: "flags"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSampler[float32](1)
			s.output(s.values[0])
			s.output(s.Apply(graph.Softmax, s.Slice(s.values[0], 0, 3), 3))
			g := s.finish(t)
			g.Classifier, g.Classifier.Output = c, 1
			n := compile(t, g)
			file := checkRoundTrip(t, n)
			for _, loaded := range []*forward.Network[float32]{load[float32](t, file), load[float32](t, withoutMetadata(t, file))} {
				scores := []float32{0.3, 0.5, 0.2}
				if got, want := loaded.Signature(), n.Signature(); !reflect.DeepEqual(got, want) || loaded.LabelOf(scores) != n.LabelOf(scores) {
					t.Errorf("got %v and label %q, want %v and %q", got, loaded.LabelOf(scores), want, n.LabelOf(scores))
				}
			}
		})
	}
}

// ONNX needs names to be distinct, not empty and in UTF-8, and a network does not.
func TestAwkwardFields(t *testing.T) {
	s := &sampler[float32]{Builder: graph.NewBuilder[float32]()}
	x, flag := s.Input("Relu", graph.Float, 2), s.Input("", graph.Bool, 1)
	s.Input("unused\xff", graph.Text, 1)
	y := s.Apply(graph.ReLU, x, 2)
	s.outputs = []graph.Output{
		{Name: "Relu", Value: x}, {Name: "constant", Value: y}, {Name: "Relu_2", Value: y}, {Name: "stored", Value: s.Literal(1, 2)},
		{Name: "flag", Value: flag, Type: graph.Bool}, {Name: "count", Value: flag, Type: graph.Int},
	}
	checkRoundTrip(t, compile(t, s.finish(t)))
}

// Without VNNI, ONNX Runtime lets the products of signed weights saturate.
func TestFixedScalesAreSavedUnsigned(t *testing.T) {
	b := graph.NewBuilder[float32]()
	w := &kernel.IntegerWeights{In: 2, Out: 2, Int8: []int8{-128, 127, 0, 5}, Scales: []float32{1, 2}}
	l := graph.Layer{Matrix: b.Parameter(graph.Parameter[float32]{Rows: 2, Columns: 2, Integer: w}), Bias: graph.None, Scaling: &kernel.FileScaling{Scale: 1, Highest: 255}}
	g, err := b.Finish([]graph.Output{{Name: "y", Value: b.Dense(b.Input("x", graph.Float, 2), l)}}, graph.Classifier{})
	must(t, err)
	stored := decode(t, checkRoundTrip(t, compile(t, g))).Initializers
	if values, zeros := stored[0], stored[2]; values.Type != ir.Uint8 || !bytes.Equal(values.Data, []byte{0, 255, 128, 133}) || !bytes.Equal(zeros.Data, []byte{128, 128}) {
		t.Errorf("got weights %v with zero points %v", values, zeros)
	}
}

// ONNX Runtime's TopK crashes on an empty batch.
func TestBestIsSavedAsArgMax(t *testing.T) {
	s := newSampler[float32](1)
	s.output(s.TopK(s.values[0], 4, 1))
	if file := save(t, compile(t, s.finish(t))); bytes.Contains(file, []byte("TopK")) || !bytes.Contains(file, []byte("ArgMax")) {
		t.Error("the file has a TopK, or no ArgMax")
	}
}

// narrowTables looks rows up in a table of each format. The last is also the matrix of a layer.
func narrowTables(t testing.TB) *forward.Network[float32] {
	s := newSampler[float32](1)
	for f := kernel.Float16; f <= kernel.Unsigned16; f++ {
		table := &kernel.Table{Format: f, Columns: 12, Data: make([]byte, 4*12*f.Size())}
		for i := range table.Data {
			table.Data[i] = byte(s.IntN(64) + 128*s.IntN(2))
		}
		if f.IsInteger() {
			table.Grids = []kernel.Grid{{Scale: 0.01, Zero: 3}, {Scale: 0.5}, {Scale: 0.003, Zero: 100}, {Scale: 1}}[:1+int(f)%2*3]
		}
		p := s.Parameter(graph.Parameter[float32]{Role: graph.Trained, Rows: 4, Columns: 12, Narrow: table})
		if s.output(s.Lookup(p, s.positions(2, 4))); f == kernel.Unsigned16 {
			s.output(s.Dense(s.values[0], graph.Layer{Matrix: p, Bias: graph.None}))
		}
	}
	return compile(t, s.finish(t))
}

func TestNarrowTablesStayNarrow(t *testing.T) {
	n := narrowTables(t)
	file := checkRoundTrip(t, n)
	for i, p := range (*network.Network[float32])(load[float32](t, file)).NarrowGraph().Parameters {
		if want := (*network.Network[float32])(n).NarrowGraph().Parameters[i].Narrow; !reflect.DeepEqual(p.Narrow, want) || p.Role == graph.Trained && want == nil {
			t.Errorf("got %v, want %v", p.Narrow, want)
		}
	}
	compare(t, run(t, load[float64](t, file)), run(t, n), 1e-5)
	compare(t, run(t, load[float32](t, withoutMetadata(t, file))), run(t, n), 1e-5)
}
