package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/advancedclimatesystems/gonnx/onnx"
	ort "github.com/yalue/onnxruntime_go"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
	loader "github.com/fastforward/fastforward/onnx"
)

// A signalRace is a file with recurrent layers or convolutions, and one call of it.
// A recurrent state has the batch as its second axis, so only races of one row pass one.
type signalRace struct {
	file            []byte
	options         []forward.Option
	inputs, outputs []shaped // The first output is the one that is compared.
}

func shapedFloats(name string, deviation float64, shape ...int64) shaped {
	size := int(ort.Shape(shape).FlattenedSize())
	t := tensor{port: floatPort(name, size), floats: bench.Aligned[float32](size)}
	copy(t.floats, normal(len(name), size, deviation))
	return shaped{t, shape}
}

// results returns room for the outputs.
func (r *signalRace) results() (all []shaped) {
	for _, out := range r.outputs {
		all = append(all, shapedFloats(out.name, 0, out.shape...))
	}
	return all
}

func (s settings) oursOnSignals(name string, r *signalRace, q forward.Quantization) peer {
	return peer{name, func(*heat) (entry, error) {
		model, err := loader.LoadBytes[float32](r.file, append(slices.Clip(r.options), forward.WithPath(s.path), forward.WithQuantization(q))...)
		if err != nil {
			return entry{}, err
		}
		data := func(fields []shaped) (all []forward.Data) {
			for _, f := range fields {
				all = append(all, f.data())
			}
			return all
		}
		results := r.results()
		out := data(results)
		e := newEntry([]tensor{results[0].tensor}, rotation([][]forward.Data{data(r.inputs)}, func(in []forward.Data) error { return model.RunFields(out, in) }))
		e.quantized = q != 0
		return e, nil
	}}
}

func runtimeOnSignals(r *signalRace) peer {
	return peer{runtimeName, func(h *heat) (entry, error) {
		session, err := openSession(h, r.file)
		if err != nil {
			return entry{}, err
		}
		results := r.results()
		binding, err := bind(h, session, r.inputs, results)
		if err != nil {
			return entry{}, err
		}
		return runtimeEntry(h, []tensor{results[0].tensor}, rotation([]*ort.IoBinding{binding}, session.RunWithBinding), false), nil
	}}
}

func (s settings) signalSuite() suite {
	st := suite{name: "signals", subject: "Model", variant: "Rows", columns: []column{
		timeOf("Our float32", ourName), ratio("float32", ourName, runtimeName), ratio("Int16", int16Name, runtimeName), ratio("Int8", int8Name, runtimeName),
	}}
	add := func(name string, rows int, build func() (*signalRace, error)) {
		st.cells = append(st.cells, cell{name, fmt.Sprint(rows), func() (outcome, error) {
			r, err := build()
			if err != nil {
				return nil, err
			}
			return s.runHeat(&heat{rows: rows, threads: 1, batches: make([][]tensor, 1)},
				s.oursOnSignals(ourName, r, 0), s.oursOnSignals(int16Name, r, forward.Int16), s.oursOnSignals(int8Name, r, forward.Int8), runtimeOnSignals(r))
		}})
	}
	for _, variant := range []string{"16k_op15", "half", "op18_ifless"} {
		add("silero-"+strings.TrimPrefix(variant, "16k_"), 1, func() (*signalRace, error) { return silero(s.models, variant) })
	}
	add("magika", 1, func() (*signalRace, error) { return magika(s.models) })
	add("lstm-256-step", 1, func() (*signalRace, error) { return lstmStep(256) })
	for _, rows := range []int{1, 32} {
		add("lstm-2x128-120", rows, func() (*signalRace, error) { return stackedLSTM(rows) })
	}
	return st
}

// silero is the published voice detector, on one chunk of noise at 16 kHz.
func silero(folder, variant string) (r *signalRace, err error) {
	const samples = 576
	r = &signalRace{
		options: []forward.Option{forward.WithLength("input", samples)},
		inputs:  []shaped{shapedFloats("input", 0.1, 1, samples), shapedFloats("state", 0.3, 2, 1, 128)},
		outputs: []shaped{shapedFloats("stateN", 0, 2, 1, 128), shapedFloats("output", 0, 1, 1)},
	}
	if variant != "half" {
		r.inputs = append(r.inputs, shaped{tensor: tensor{port: idPort("sr", 1, 0), ids: []int64{16000}}})
	}
	r.file, err = os.ReadFile(filepath.Join(folder, "silero", "silero_vad_"+variant+".onnx"))
	return r, err
}

// magika is the published model that tells a file's type from 2,048 of its bytes.
func magika(folder string) (r *signalRace, err error) {
	const size = 2048
	bytes := tensor{port: port{name: "bytes", element: onnx.TensorProto_INT32, width: size}}
	for i := range size {
		bytes.ids = append(bytes.ids, int64(prose[i%len(prose)]))
	}
	r = &signalRace{inputs: []shaped{{bytes, ort.NewShape(1, size)}}, outputs: []shaped{shapedFloats("target_label", 0, 1, 214)}}
	r.file, err = os.ReadFile(filepath.Join(folder, "magika", "model.onnx"))
	return r, err
}

// lstm adds a layer with PyTorch's initial weights, and returns its three outputs.
func (g graph) lstm(x string, inputs, hidden int, state ...string) []string {
	weights := func(shape ...int) string {
		size := 1
		for _, n := range shape {
			size *= n
		}
		return g.floats(normal(len(g.Initializer), size, 1/math.Sqrt(3*float64(hidden))), shape...)
	}
	operands := []string{x, weights(1, 4*hidden, inputs), weights(1, 4*hidden, hidden), weights(1, 8*hidden), ""}
	return g.several(3, "LSTM", integer("hidden_size", int64(hidden)), append(operands, state...)...)
}

// lstmStep is one step of a stream, with the state passed in and out.
func lstmStep(width int) (*signalRace, error) {
	r := new(signalRace)
	for _, name := range []string{"step", "h", "cell"} {
		r.inputs = append(r.inputs, shapedFloats(name, 0.5, 1, 1, int64(width)))
	}
	r.outputs = []shaped{shapedFloats("next_h", 0, 1, 1, int64(width)), shapedFloats("next_cell", 0, 1, 1, int64(width))}
	for _, fields := range [][]shaped{r.inputs, r.outputs} {
		for i := range fields {
			fields[i].shared = true // which fixes the first axis at 1
		}
	}
	return r.write(func(g graph) []string { return g.lstm("step", width, width, "h", "cell")[1:] })
}

// stackedLSTM is a forecaster: linear(lstm(x)[0][:, -1]), with two layers of 128 over 120 steps of 16 features.
func stackedLSTM(rows int) (*signalRace, error) {
	const steps, features, hidden = 120, 16, 128
	r := &signalRace{inputs: []shaped{shapedFloats("x", 1, int64(rows), steps, features)}, outputs: []shaped{shapedFloats("y", 0, int64(rows), 8)}}
	return r.write(func(g graph) []string {
		x := g.node("Transpose", integers("perm", 1, 0, 2), "x")
		for _, inputs := range []int{features, hidden} {
			x = g.op("Squeeze", g.lstm(x, inputs, hidden)[0], g.list(1))
		}
		return []string{g.stack(g.node("Gather", axis(0), x, g.index(-1)), perceptron(forward.Identity, hidden, 8))}
	})
}

// write sets the race's file to a graph of its fields, whose first axes are dynamic unless they are shared.
func (r *signalRace) write(write writer) (*signalRace, error) {
	g := graph{GraphProto: &onnx.GraphProto{Name: "peers"}}
	declare := func(t shaped) *onnx.ValueInfoProto {
		declaration := t.declaration()
		shape := declaration.Type.GetTensorType().Shape
		shape.Dim = shape.Dim[:1]
		for _, size := range t.shape[1:] {
			shape.Dim = append(shape.Dim, &onnx.TensorShapeProto_Dimension{Value: &onnx.TensorShapeProto_Dimension_DimValue{DimValue: size}})
		}
		return declaration
	}
	for _, in := range r.inputs {
		g.Input = append(g.Input, declare(in))
	}
	for i, value := range write(g) {
		g.rename(value, r.outputs[i].name)
		g.Output = append(g.Output, declare(r.outputs[i]))
	}
	var err error
	r.file, err = g.marshal(opset)
	return r, err
}
