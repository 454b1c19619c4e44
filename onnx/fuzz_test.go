package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/lower"
)

// FuzzLoad damages real files.
func FuzzLoad(f *testing.F) {
	for _, path := range samplePaths(f) {
		if data := readFile(f, path); len(data) < 4096 {
			f.Add(data)
		}
	}
	f.Add(paddedBag(bags(batch, 3), "ReduceMean").Encode())
	f.Add(oldBag(bags(batch, 3), "ReduceSum").Encode())
	f.Add(paddedBag(bagsWithOffsets(), "ReduceMax").Encode())
	operators, _ := filepath.Glob("../testdata/attention/*/model.onnx")
	for _, path := range operators {
		f.Add(readFile(f, path))
	}
	f.Fuzz(loadAndRun)
}

// FuzzGraph makes well-formed files of odd graphs, which damage to bytes seldom reaches.
func FuzzGraph(f *testing.F) {
	for op := range len(operatorNames) {
		f.Add([]byte{byte(op), 0, 0, byte(op), 0, 0, 0, 2, 0, 1, byte(op), 1, 0, 3})
	}
	f.Fuzz(func(t *testing.T, script []byte) { loadAndRun(t, scriptedModel(script).Encode()) })
}

// TestGrownGraphs keeps each random node that loads, and so gets deeper than a script, which one bad node ends.
func TestGrownGraphs(t *testing.T) {
	graphs := 10
	if testing.Short() {
		graphs = 1
	}
	for seed := range graphs {
		s := make(script, 1<<12)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(s)
		m, names := scriptedStart(&s)
		for len(s) > 0 {
			grown := &sketch{m.Model}
			addScriptedNodes(grown, &s, names, 1)
			if _, err := LoadBytes[float32](grown.Encode()); err == nil {
				loadAndRun(t, grown.Encode())
				m, names = grown, slices.Concat(grown.Nodes[len(grown.Nodes)-1].Outputs, names)
			}
		}
	}
}

// loadAndRun checks that whatever loads also runs, fits its fields and keeps its rows apart.
func loadAndRun(t *testing.T, data []byte) {
	m, err := LoadBytes[float32](data)
	if err != nil || max(m.Inputs(), m.Outputs()) > 1<<12 {
		return
	}
	if last := m.OutputFields[len(m.OutputFields)-1]; last.Offset+last.Width != m.Outputs() {
		t.Fatalf("fields %v do not fill %d outputs", m.OutputFields, m.Outputs())
	}
	if slices.ContainsFunc(slices.Concat(m.InputFields, m.OutputFields), func(f Field) bool { return f.Axis != "" }) {
		runOpen(t, m)
		return
	}
	rows := [][]string{make([]string, m.Inputs()), make([]string, m.Inputs())}
	for _, f := range m.InputFields {
		for i := f.Offset; i < f.Offset+f.Width; i++ {
			for r, cells := range rows {
				cells[i] = map[forward.Type]string{
					forward.Float: fmt.Sprint(float64((i+3*r)%7) - 2.5), forward.Int: fmt.Sprint((i+r)%3 - 1),
					forward.Bool: fmt.Sprint((i + r) % 2), forward.Text: []string{"a", "b", "c"}[(i+r)%3],
				}[f.Type]
			}
		}
	}
	both, err := runCells(t, m, rows)
	if _, badRow := errors.AsType[*forward.RowError](err); badRow {
		return
	}
	must(t, err)
	alone, err := runCells(t, m, rows[1:])
	must(t, err)
	if !slices.Equal(both[1], alone[0]) {
		t.Fatalf("a row gives %v in a batch and %v alone", both[1], alone[0])
	}
	m.Label(make([]float32, m.Outputs()))
}

// runOpen checks that a row of three steps gives the same alone and after one of two.
func runOpen(t *testing.T, m *Model[float32]) {
	run := func(lengths ...int) (results [][]string) {
		var in, out []forward.Data
		for _, f := range m.InputFields {
			var cells []string
			for _, steps := range lengths {
				for i := range f.Width * map[bool]int{true: steps, false: 1}[f.Axis != ""] {
					cells = append(cells, strconv.Itoa((i+steps)%2))
				}
			}
			data, _ := typedData[float32](t, f, cells)
			if f.Axis != "" {
				data = data.WithLengths(lengths)
			}
			in = append(in, data)
		}
		var readers []func(int) string
		var err error
		for _, f := range m.OutputFields {
			size, sizeErr := m.OutputSize(f.Name, in)
			if err = cmp.Or(err, sizeErr); size > 1<<16 {
				return nil
			}
			results = append(results, slices.Repeat([]string{"0"}, size))
			data, read := typedData[float32](t, f, results[len(results)-1])
			out, readers = append(out, data), append(readers, read)
		}
		if err == nil {
			err = m.RunFields(out, in)
		}
		if _, badRow := errors.AsType[*forward.RowError](err); badRow {
			return nil
		}
		must(t, err)
		for j, read := range readers {
			for i := range results[j] {
				results[j][i] = read(i)
			}
		}
		return results
	}
	both, alone := run(2, 3), run(3)
	for j := range both {
		if alone == nil || !slices.Equal(both[j][len(both[j])-len(alone[j]):], alone[j]) {
			t.Fatalf("a row gives %v in a batch and %v alone", both, alone)
		}
	}
}

// A script deals out choices, and zeros when it runs dry.
type script []byte

func choose[E any](s *script, options ...E) E {
	if len(*s) == 0 {
		return options[0]
	}
	choice := int((*s)[0])
	*s = (*s)[1:]
	return options[choice%len(options)]
}

func scriptedModel(s script) *sketch {
	m, names := scriptedStart(&s)
	addScriptedNodes(m, &s, names, 12)
	return m
}

// scriptedStart returns a model with something of every kind, and the names of those.
func scriptedStart(s *script) (*sketch, []string) {
	input := choose(s, dims{batch, 2}, dims{1, 2}, dims{batch, 2, 3}, dims{2, 2}, dims{batch, batch, 2}, dims{3}, dims{batch}, dims{1, batch}, dims{1, batch, 2}, dims{1, 2, batch, 2})
	m := model(choose[int64](s, 24, 11, 13, 18, 7, 28), input...).
		input("ids", choose(s, ir.Int64, ir.Int32, ir.Uint64, ir.Bool), input...).input("text", ir.String, input...).
		scalar("k", 2).vector("v", 1, -2).vector("none").floats("w", dims{2, 3}, 1, 2, 3, 4, 5, 6).
		ints("empty").ints("zero", 0).ints("one", 1).ints("minus", -1).ints("pair", 2, -1).ints("big", 1<<62).ints("pads", 0, 1, 0, -1).
		index("index", 1).index("start", 0).flag("yes", 1).
		floats("square", dims{4, 4}, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16).
		tensor(ir.Tensor{Name: "names", Type: ir.String, Dims: dims{2}, Strings: []string{"a", "b"}}).
		op("shape = Shape x").op("size = Size x").op("numbers = Range start size index").op("list = SequenceConstruct x").op("true = Equal x x")
	for i := range m.Inputs {
		m.Inputs[i].DimNames = []string{"batch", "steps", "steps", "steps"}[:len(input)]
	}
	names := []string{"x", "-", "ids", "text", "shape", "size", "numbers", "list", "true"}
	for _, t := range m.Initializers {
		names = append(names, t.Name)
	}
	return m, names
}

var operatorInputs = lower.Operators()

var operatorNames = slices.Sorted(maps.Keys(operatorInputs))

// addScriptedNodes adds up to count nodes, which read the names and each other.
func addScriptedNodes(m *sketch, s *script, names []string, count int) {
	for i := 0; i < count && len(*s) > 0; i++ {
		op := choose(s, operatorNames...)
		text := strings.Replace(op, ir.MLDomain, "ml", 1)
		takes := operatorInputs[op]
		for range min(takes[0]+choose(s, 0, 1, 2, 3), takes[1]) {
			text += " " + choose(s, names...)
		}
		attributes := slices.Clone(usualAttributes[op])
		for range choose(s, 0, 1, 2) {
			attributes = append(attributes, scriptedAttribute(s))
		}
		for _, name := range map[string][]string{"If": {"then_branch", "else_branch"}, "Loop": {"body"}}[op] {
			attributes = append(attributes, scriptedBody(s, op, names, count/4).as(name))
		}
		outputs := []string{"a" + strconv.Itoa(len(names)), "b" + strconv.Itoa(len(names))}[:choose(s, 1, 1, 1, 2)]
		m.op(strings.Join(outputs, " ")+" = "+text, attributes...)
		names = append(outputs, names...)
	}
}

func scriptedBody(s *script, op string, names []string, count int) *sketch {
	var inputs []string
	if op == "Loop" {
		inputs = []string{"go", "turn", "carried"}[:choose(s, 2, 3)]
	}
	b := body(inputs...).returning(choose(s, names...))
	addScriptedNodes(b, s, slices.Concat(inputs, names), count)
	if op == "Loop" {
		b.Inputs[0], b.Inputs[1] = b.Inputs[1], b.Inputs[0]
		b.returning("go", b.Outputs[0].Name)
	}
	return b
}

// usualAttributes are those without which an operator would seldom get past its first check.
var usualAttributes = map[string][]ir.Attribute{
	"Attention":                        {ir.Int("q_num_heads", 2), ir.Int("kv_num_heads", 2)},
	"RotaryEmbedding":                  {ir.Int("num_heads", 1)},
	"com.microsoft.Attention":          {ir.Int("num_heads", 1)},
	"com.microsoft.MultiHeadAttention": {ir.Int("num_heads", 1)},
	"BitShift":                         {ir.Text("direction", "LEFT")},
	ir.MLDomain + ".CategoryMapper":    {textList("cats_strings", "a", "b"), ir.Ints("cats_int64s", 1, 1<<40)},
	ir.MLDomain + ".FeatureVectorizer": {ir.Ints("inputdimensions", 3)},
	ir.MLDomain + ".Imputer":           {floatList("imputed_value_floats", 1), ir.Ints("imputed_value_int64s", 1, 2)},
	ir.MLDomain + ".LabelEncoder":      {ir.Ints("values_int64s", 1, 1<<40)},
	ir.MLDomain + ".LinearClassifier":  {floatList("coefficients", 1, 2, 3, 4), ir.Ints("classlabels_ints", 1, 2)},
}

func scriptedAttribute(s *script) ir.Attribute {
	n := choose[int64](s, 1, 0, -1, 2, -2, 6, 7, 8, 9, 10, 11, 13, math.MaxInt64, math.MinInt64)
	return choose(s, axis(n), ir.Int("keepdims", n), ir.Int("to", n), ir.Int("transA", n), ir.Int("transB", n),
		ir.Int("num_outputs", n), ir.Int("num_groups", n), ir.Int("start", n), ir.Int("allowzero", n), ir.Int("targets", n),
		ir.Int("is_causal", n), ir.Int("left_window_size", n), ir.Int("batch_dims", n), ir.Int("largest", n), ir.Int("fmod", n), ir.Int("zeros", n), ir.Int("new_axis", n), ir.Int("select_last_index", n),
		ir.Float("alpha", float32(n)), ir.Float("epsilon", float32(n)), floatList("coefficients", 1, 2, 3, 4),
		ir.Ints("axes", n), ir.Ints("perm", 0, 2, n), ir.Ints("split", 1, n), ir.Ints("value_ints", n, 2), ir.Ints("classlabels_int64s", 1, n),
		ir.Ints("cats_int64s", 1, n), ir.Ints("keys_int64s", 1, n), textList("cats_strings", "a", "b"), textList("keys_strings", "a", "b"),
		ir.Text("mode", "reflect"), ir.Text("reduction", "add"), ir.Text("post_transform", "LOGISTIC"),
		ir.Text("equation", choose(s, "bi,bi->b", "...i,ij", "bij->bji", "ii", "ab,cb->ca", "...")))
}
