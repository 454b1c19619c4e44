package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A sketch is a model being written for a test. Its input is x, and its output
// is that of the last node unless returning says otherwise.
type sketch struct{ ir.Model }

const batch = ir.Dynamic

var nan, inf = math.NaN(), math.Inf(1)

type (
	dims = []int64
	row  = []float64
)

func model(opset int64, input ...int64) *sketch {
	s := &sketch{ir.Model{Opsets: map[string]int64{"": opset, mlDomain: 1}}}
	return s.input("x", ir.Float32, input...)
}

func (s *sketch) input(name string, elem ir.Type, d ...int64) *sketch {
	s.Inputs = append(s.Inputs, ir.ValueInfo{Name: name, Type: elem, Dims: d})
	return s
}

func stored(name string, elem ir.Type, d dims, values ...float64) ir.Tensor {
	t := ir.Tensor{Name: name, Type: elem, Dims: d}
	for _, v := range values {
		if elem.IsFloat() {
			t.Data = elem.AppendFloat(t.Data, v)
		} else {
			t.Data = elem.AppendInt(t.Data, int64(v))
		}
	}
	return t
}

func (s *sketch) tensor(t ir.Tensor) *sketch {
	s.Initializers = append(s.Initializers, t)
	return s
}

func (s *sketch) floats(name string, d dims, values ...float64) *sketch {
	return s.tensor(stored(name, ir.Float32, d, values...))
}

func (s *sketch) scalar(name string, v float64) *sketch { return s.floats(name, nil, v) }

func (s *sketch) vector(name string, values ...float64) *sketch {
	return s.floats(name, dims{int64(len(values))}, values...)
}

func (s *sketch) ints(name string, values ...float64) *sketch {
	return s.tensor(stored(name, ir.Int64, dims{int64(len(values))}, values...))
}

// op adds a node written as "outputs = Op inputs". An input "-" is omitted, and "ml." is the domain ai.onnx.ml.
func (s *sketch) op(text string, attributes ...ir.Attribute) *sketch {
	outputs, call, _ := strings.Cut(text, "=")
	words := strings.Fields(call)
	n := ir.Node{Op: words[0], Outputs: strings.Fields(outputs), Attributes: attributes}
	if op, ok := strings.CutPrefix(n.Op, "ml."); ok {
		n.Domain, n.Op = mlDomain, op
	} else if op, ok := strings.CutPrefix(n.Op, "com.microsoft."); ok {
		n.Domain, n.Op = "com.microsoft", op
	}
	for _, name := range words[1:] {
		n.Inputs = append(n.Inputs, strings.TrimPrefix(name, "-"))
	}
	s.Nodes = append(s.Nodes, n)
	return s.returning(n.Outputs...)
}

func (s *sketch) returning(names ...string) *sketch {
	s.Outputs = nil
	for _, name := range names {
		s.Outputs = append(s.Outputs, ir.ValueInfo{Name: name, Type: ir.Float32})
	}
	return s
}

func axis(a int64) ir.Attribute { return ir.Int("axis", a) }

func to(elem ir.Type) ir.Attribute { return ir.Int("to", int64(elem)) }

func intList(name string, values ...int64) ir.Attribute {
	return ir.Attribute{Name: name, Kind: ir.KindInts, Ints: values}
}

func floatList(name string, values ...float32) ir.Attribute {
	return ir.Attribute{Name: name, Kind: ir.KindFloats, Floats: values}
}

func load[T dot.Float](t *testing.T, s *sketch) *Model[T] {
	t.Helper()
	m, err := LoadBytes[T](s.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func run[T dot.Float](t *testing.T, n *forward.Network[T], in []T) []T {
	t.Helper()
	out := make([]T, len(in)/n.Inputs()*n.Outputs())
	if err := n.Run(out, in); err != nil {
		t.Fatal(err)
	}
	return out
}

func checkClose[T dot.Float](t *testing.T, got []T, want row, absolute, relative float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	for i, w := range want {
		g := float64(got[i])
		near := !math.IsInf(w, 0) && math.Abs(g-w) <= absolute+relative*math.Abs(w)
		if !near && g != w && (!math.IsNaN(g) || !math.IsNaN(w)) {
			t.Errorf("%T element %d is %v, want %v", got, i, g, w)
		}
	}
}

func checkError(t *testing.T, err error, mentions ...string) {
	t.Helper()
	for _, text := range mentions {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one that mentions %q", err, text)
		}
	}
}

// A computation is a model with one row of its input and of its output.
type computation struct {
	name     string
	model    *sketch
	in, want row
}

// checkComputations runs each row twice, with a row of NaN between that must not spread.
func checkComputations(t *testing.T, cases []computation) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			checkComputation[float32](t, c)
			checkComputation[float64](t, c)
		})
	}
}

func checkComputation[T dot.Float](t *testing.T, c computation) {
	m := load[T](t, c.model)
	if m.Inputs() != len(c.in) || m.Outputs() != len(c.want) {
		t.Fatalf("rows are %d in and %d out, want %d and %d", m.Inputs(), m.Outputs(), len(c.in), len(c.want))
	}
	var in []T
	for _, v := range slices.Concat(c.in, slices.Repeat(row{nan}, len(c.in)), c.in) {
		in = append(in, T(v))
	}
	out := run(t, m.Network, in)
	checkClose(t, out[:len(c.want)], c.want, 1e-6, 2e-6)
	checkClose(t, out[2*len(c.want):], c.want, 1e-6, 2e-6)
}

const mlDomain = "ai.onnx.ml"

func checkUnsupported(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*UnsupportedError](err); !ok {
		t.Errorf("got error %v, want an *UnsupportedError", err)
	}
}

func converted[To, From dot.Float](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}

// parseFloat takes an empty cell for a missing value.
func parseFloat(t *testing.T, cell string) float64 {
	v, err := strconv.ParseFloat(cmp.Or(cell, "NaN"), 64)
	must(t, err)
	return v
}

// runCells runs rows of text through RunFields, with each field in its own type.
func runCells[T dot.Float](t *testing.T, m *Model[T], rows [][]string) ([][]string, error) {
	var in, out []forward.Data
	for _, f := range m.InputFields {
		var texts []string
		for _, cells := range rows {
			texts = append(texts, cells[f.Offset:][:f.Width]...)
		}
		data, _ := typedData[T](t, f, texts)
		in = append(in, data)
	}
	var readers []func(i int) string
	for _, f := range m.OutputFields {
		data, read := typedData[T](t, f, slices.Repeat([]string{"0"}, len(rows)*f.Width))
		out, readers = append(out, data), append(readers, read)
	}
	err := m.RunFields(out, in)
	results := make([][]string, len(rows))
	for r := range results {
		for j, f := range m.OutputFields {
			for i := range f.Width {
				results[r] = append(results[r], readers[j](r*f.Width+i))
			}
		}
	}
	return results, err
}

func typedData[T dot.Float](t *testing.T, f Field, texts []string) (data forward.Data, read func(i int) string) {
	switch f.Type {
	case forward.Text:
		return forward.Strings(f.Name, texts), func(i int) string { return texts[i] }
	case forward.Int:
		ints := make([]int64, len(texts))
		for i, text := range texts {
			var err error
			ints[i], err = strconv.ParseInt(text, 10, 64)
			must(t, err)
		}
		return forward.Ints(f.Name, ints), func(i int) string { return strconv.FormatInt(ints[i], 10) }
	}
	floats := make([]T, len(texts))
	for i, text := range texts {
		floats[i] = T(parseFloat(t, text))
	}
	return forward.Floats(f.Name, floats), func(i int) string { return fmt.Sprint(float64(floats[i])) }
}
