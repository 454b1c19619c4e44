package onnx

import (
	"errors"
	"fmt"
	"maps"
	"math"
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
	f.Fuzz(loadAndRun)
}

// FuzzGraph makes well-formed files of odd graphs, which damage to bytes seldom reaches.
func FuzzGraph(f *testing.F) {
	for op := range len(lower.Operators()) {
		f.Add([]byte{byte(op), byte(op), byte(op), 0, 0, 0, 2, 0, 1, byte(op), 1, 0, 3})
	}
	f.Fuzz(func(t *testing.T, script []byte) { loadAndRun(t, scriptedModel(script).Encode()) })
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
	input := choose(&s, dims{batch, 2}, dims{1, 2}, dims{batch, 2, 3}, dims{2, 2}, dims{batch, batch, 2}, dims{3}, dims{batch})
	m := model(choose[int64](&s, 24, 11, 13, 18), input...).
		scalar("k", 2).vector("v", 1, -2).vector("none").floats("w", dims{2, 3}, 1, 2, 3, 4, 5, 6).
		ints("empty").ints("zero", 0).ints("one", 1).ints("minus", -1).ints("pair", 2, -1).ints("big", 1<<62).
		tensor(stored("index", ir.Int64, nil, 1)).tensor(stored("yes", ir.Bool, nil, 1)).
		tensor(ir.Tensor{Name: "names", Type: ir.String, Dims: dims{2}, Strings: []string{"a", "b"}})
	names := []string{"x", "-"}
	for _, t := range m.Initializers {
		names = append(names, t.Name)
	}
	ops := slices.Sorted(maps.Keys(lower.Operators()))
	for len(s) > 0 && len(m.Nodes) < 12 {
		op := choose(&s, ops...)
		text := strings.Replace(op, mlDomain, "ml", 1)
		takes := lower.Operators()[op]
		for range min(takes[0]+choose(&s, 0, 1, 2), takes[1]) {
			text += " " + choose(&s, names...)
		}
		var attributes []ir.Attribute
		for range choose(&s, 0, 1, 2) {
			attributes = append(attributes, scriptedAttribute(&s))
		}
		outputs := []string{"a" + strconv.Itoa(len(m.Nodes)), "b" + strconv.Itoa(len(m.Nodes))}[:choose(&s, 1, 1, 1, 2)]
		m.op(strings.Join(outputs, " ")+" = "+text, attributes...)
		names = append(outputs, names...)
	}
	return m
}

func scriptedAttribute(s *script) ir.Attribute {
	n := choose[int64](s, 1, 0, -1, 2, -2, 7, 8, 9, math.MaxInt64, math.MinInt64)
	return choose(s, axis(n), ir.Int("keepdims", n), ir.Int("to", n), ir.Int("transA", n), ir.Int("transB", n),
		ir.Int("num_outputs", n), ir.Int("num_groups", n), ir.Int("start", n), ir.Int("allowzero", n), ir.Int("targets", n),
		ir.Float("alpha", float32(n)), ir.Float("epsilon", float32(n)), floatList("coefficients", 1, 2, 3, 4),
		intList("axes", n), intList("perm", 0, 2, n), intList("split", 1, n), intList("value_ints", n, 2),
		intList("classlabels_ints", 1, n), intList("classlabels_int64s", 1, n))
}
