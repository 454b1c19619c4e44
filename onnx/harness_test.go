package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func load[T dot.Float](t *testing.T, s *sketch) *Model[T] {
	t.Helper()
	m, err := LoadBytes[T](s.Encode())
	must(t, err)
	return m
}

func run[T dot.Float](t *testing.T, n *forward.Network[T], in []T) []T {
	t.Helper()
	out := make([]T, len(in)/n.Inputs()*n.Outputs())
	must(t, n.Run(out, in))
	return out
}

// steps names what a model runs, as in "dense+relu dense".
func steps[T dot.Float](m *Model[T]) string {
	var names []string
	for _, op := range m.Operations() {
		names = append(names, op.Name)
	}
	return strings.Join(names, " ")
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

func checkUnsupported(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*UnsupportedError](err); !ok {
		t.Errorf("got error %v, want an *UnsupportedError", err)
	}
}

func checkLoadFails(t *testing.T, s *sketch, mentions ...string) {
	t.Helper()
	_, err := LoadBytes[float32](s.Encode())
	checkError(t, err, mentions...)
}

// checkRefused is checkLoadFails for a valid file.
func checkRefused(t *testing.T, s *sketch, mentions ...string) {
	t.Helper()
	_, err := LoadBytes[float32](s.Encode())
	checkError(t, err, mentions...)
	checkUnsupported(t, err)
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

// An exchange is a model with one row of its input and of its output, as words.
type exchange struct {
	name     string
	model    *sketch
	in, want string
}

// checkExchanges runs each row twice through RunFields, and wants the very text.
func checkExchanges(t *testing.T, cases []exchange) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			checkExchange[float32](t, c)
			checkExchange[float64](t, c)
		})
	}
}

func checkExchange[T dot.Float](t *testing.T, c exchange) {
	m, in := load[T](t, c.model), strings.Fields(c.in)
	if m.Inputs() != len(in) {
		t.Fatalf("a row has %d inputs, want %d", m.Inputs(), len(in))
	}
	out, err := runCells(t, m, [][]string{in, in})
	if _, badRow := errors.AsType[*forward.RowError](err); badRow && strings.HasPrefix(c.want, "error: ") {
		checkError(t, err, strings.TrimPrefix(c.want, "error: "))
		return
	}
	must(t, err)
	for _, cells := range out {
		if got := strings.Join(cells, " "); got != c.want {
			t.Errorf("%T gives %s, want %s", T(0), got, c.want)
		}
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

// A record is a row of a JSON Lines file, with each field's numbers flattened.
type record map[string]row

// runRecords returns each output for all the records, which are run as one batch.
func runRecords[T dot.Float](n *forward.Network[T], records []record) (map[string][]T, error) {
	var in, out []forward.Data
	for _, f := range n.Signature().Inputs {
		var values []T
		var lengths []int
		for _, r := range records {
			values, lengths = append(values, converted[T](r[f.Name])...), append(lengths, len(r[f.Name])/f.Width)
		}
		if in = append(in, forward.Floats(f.Name, values)); f.Axis != "" {
			in[len(in)-1] = in[len(in)-1].WithLengths(lengths)
		}
	}
	results := map[string][]T{}
	for _, f := range n.Signature().Outputs {
		size, err := n.OutputSize(f.Name, in)
		if err != nil {
			return nil, err
		}
		results[f.Name] = testkit.NaNs[T](size)
		out = append(out, forward.Floats(f.Name, results[f.Name]))
	}
	return results, n.RunFields(out, in)
}

func mustRunRecords[T dot.Float](t *testing.T, n *forward.Network[T], records ...record) map[string][]T {
	t.Helper()
	results, err := runRecords(n, records)
	must(t, err)
	return results
}
