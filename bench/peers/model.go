package main

import (
	"math/rand/v2"

	"github.com/advancedclimatesystems/gonnx/onnx"

	"github.com/fastforward/fastforward/bench"
)

// Ids and words rotate through this many rows, which touch most of a table of
// 10,000 categories: a few rows that kept coming back would never leave the cache.
const categoricalRows = 1 << 14

// A model is what every library runs: an ONNX graph and the kind of input it gets.
type model struct {
	inputs, outputs []port // the output of floats is first, and one of ids may follow
	write           writer
	forRuntime      writer // when set, a spelling of the same function that suits ONNX Runtime better

	layers []layer   // of a plain stack, for the libraries that read no files
	items  []float32 // of a search, for the loop of dot.Rows
}

// A writer adds a model's nodes to a graph, and returns the values of its outputs.
type writer func(graph) []string

// A port is an input or an output.
type port struct {
	name    string
	element onnx.TensorProto_DataType
	width   int

	shared     bool     // whether one row serves the whole batch
	open       bool     // whether it has any number of steps, of one element each, in place of a width
	zeros      float64  // the share of floats that are zero
	categories int      // of ids
	words      []string // of text
}

func floatPort(name string, width int) port {
	return port{name: name, element: onnx.TensorProto_FLOAT, width: width}
}

func idPort(name string, width, categories int) port {
	return port{name: name, element: onnx.TensorProto_INT64, width: width, categories: categories}
}

func (p port) rows(batch int) int {
	if p.shared {
		return 1
	}
	return batch
}

// A tensor holds the rows of one port, in the slice of its type.
type tensor struct {
	port
	floats []float32
	ids    []int64
	texts  []string
}

// results returns room for the outputs of one batch.
func (m model) results(rows int) []tensor {
	tensors := []tensor{{port: m.outputs[0], floats: bench.Aligned[float32](rows * m.outputs[0].width)}}
	for _, p := range m.outputs[1:] {
		tensors = append(tensors, tensor{port: p, ids: make([]int64, rows*p.width)})
	}
	return tensors
}

// batches returns the seeded inputs that every library rotates through.
func (m model) batches(rows int) [][]tensor {
	feeds := make([]bench.Feed[float32], len(m.inputs))
	count := 1
	for i, p := range m.inputs {
		if p.element == onnx.TensorProto_FLOAT {
			feeds[i] = bench.NewFeed[float32](p.rows(rows), p.width, p.zeros)
			count = max(count, feeds[i].Len())
		} else {
			count = max(count, categoricalRows/rows)
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	batches := make([][]tensor, count)
	for b := range batches {
		for i, p := range m.inputs {
			t, n := tensor{port: p}, p.rows(rows)*p.width
			switch p.element {
			case onnx.TensorProto_FLOAT:
				t.floats = feeds[i].Next()
			case onnx.TensorProto_INT64:
				t.ids = drawn(n, func() int64 { return int64(random.IntN(p.categories)) })
			default:
				t.texts = drawn(n, func() string { return p.words[random.IntN(len(p.words))] })
			}
			batches[b] = append(batches[b], t)
		}
	}
	return batches
}

func drawn[E any](n int, draw func() E) []E {
	values := make([]E, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}

// normal returns seeded values from a normal distribution around zero.
func normal(seed, n int, deviation float64) []float32 {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	return drawn(n, func() float32 { return float32(random.NormFloat64() * deviation) })
}

// rotation returns a loop that makes each call with the next of the batches.
func rotation[B any](batches []B, call func(B) error) func(n int) error {
	next := 0
	return func(n int) error {
		for range n {
			if err := call(batches[next]); err != nil {
				return err
			}
			if next++; next == len(batches) {
				next = 0
			}
		}
		return nil
	}
}

// converted returns the batches in the form that a library takes.
func converted[B any](batches [][]tensor, convert func([]tensor) B) []B {
	all := make([]B, len(batches))
	for i, batch := range batches {
		all[i] = convert(batch)
	}
	return all
}
