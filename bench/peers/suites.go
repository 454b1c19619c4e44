package main

import (
	"slices"
	"strconv"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

// The competitors' names, which -peers matches.
const (
	ourName           = "fastforward"
	fieldsName        = "RunFields"
	int16Name         = "int16"
	int8Name          = "int8"
	oneThreadName     = "one thread"
	rowsLoopName      = "dot.Rows"
	runtimeName       = "onnxruntime"
	runtimeInt8Name   = "onnxruntime int8"
	paddedName        = "onnxruntime padded"
	quantizedFileName = "int8 file" // ours, on the file that ONNX Runtime has quantised
	simdName          = "tphakala/simd"
	gonumName         = "gonum"
	gonnxName         = "gonnx"
	vekName           = "viterin/vek"
)

const searchedItems = 100_000

var usualRows = []int{1, 16, 256}

// A suite is one table.
type suite struct {
	name             string
	subject, variant string // the headings of the first two columns
	columns          []column
	cells            []cell
}

// A cell is one race. Those of one subject share a line of the table.
type cell struct {
	subject, variant string
	race             func() (outcome, error)
}

func (c cell) String() string { return c.subject + "/" + c.variant }

// A shape is a model and the batch sizes at which it is raced.
type shape struct {
	name  string
	build func() model
	rows  []int
}

func workloadShape(w bench.Workload, rows ...int) shape {
	return shape{w.Name, func() model { return stack(layersOf(w), w.Zeros) }, rows}
}

func (s settings) suites() []suite {
	var workloads, otherBatches, threaded []shape
	for _, w := range bench.Workloads() {
		workloads = append(workloads, workloadShape(w, usualRows...))
		switch w.Name {
		case "wide": // 10,000 rows would keep the Go peers busy for minutes
			otherBatches = append(otherBatches, workloadShape(w, 2, 3, 4, 5, 6, 7))
			threaded = append(threaded, workloadShape(w, usualRows...))
		default:
			otherBatches = append(otherBatches, workloadShape(w, 2, 3, 4, 5, 6, 7, 10_000))
			threaded = append(threaded, workloadShape(w, 1, 256, 4096))
		}
	}
	search := shape{"retrieval", func() model { return retrieval(searchedItems) }, usualRows}
	recommenders := []shape{{"deepfm", deepFM, usualRows}, {"dlrm", dlrm, usualRows}, search, {"one-user", oneUser, []int{500}}}
	operators := []shape{
		{"pipeline", pipeline, usualRows}, {"permutation", permutation, usualRows}, {"elementwise", elementwise, usualRows},
		{"pairs-matmul", pairsByMatMul, usualRows}, {"pairs-sum", pairsBySum, usualRows},
	}

	run, fields, runtime := s.ours(ourName, byRun), s.ours(fieldsName, byRunFields), runtimePeer(runtimeName, false)
	stacks := []peer{run, runtime, {simdName, enterSIMD}, {gonumName, enterGonum}}
	quantized := []peer{run, s.quantized(forward.Int16), s.quantized(forward.Int8), runtime, runtimePeer(runtimeInt8Name, true)}

	ourTime, againstRuntime := timeOf("Time per call", ourName), ratio("ONNX Runtime", ourName, runtimeName)
	againstGo := ratio("Fastest Go peer", ourName, simdName, gonumName)
	quantizedColumns := []column{
		ratio("Int16 against our float32", int16Name, ourName), ratio("Int8 against our float32", int8Name, ourName),
		ratio("Int16 against its float32", int16Name, runtimeName), ratio("Int8 against its float32", int8Name, runtimeName),
		ratio("Int8 against its int8", int8Name, runtimeInt8Name),
		errorOf("Error of Int16", int16Name), errorOf("Of Int8", int8Name), errorOf("Of its int8", runtimeInt8Name),
	}
	return []suite{
		s.networkSuite(floatSuite, 1, workloads, append(slices.Clip(stacks), peer{gonnxName, enterGonnx}), ourTime, againstRuntime,
			ratio(simdName, ourName, simdName), ratio(gonumName, ourName, gonumName), ratio(gonnxName, ourName, gonnxName)),
		s.networkSuite("shapes", 1, otherShapes(), stacks, ourTime, againstRuntime, againstGo),
		s.networkSuite("batches", 1, otherBatches, stacks[:3], againstRuntime, ratio(simdName, ourName, simdName)),
		s.networkSuite(quantizedSuite, 1, append(workloads, search), quantized, quantizedColumns...),
		s.networkSuite("quantized-shapes", 1, otherShapes(), quantized, quantizedColumns...),
		s.networkSuite("quantized-batches", 1, otherBatches, quantized, quantizedColumns...),
		s.networkSuite("recommenders", 1, recommenders, []peer{run, fields, runtime, {rowsLoopName, s.enterRowsLoop}},
			timeOf("`RunFields`", fieldsName), ratio("ONNX Runtime against `RunFields`", fieldsName, runtimeName),
			ratio("Against `Run`", ourName, runtimeName), ratio("`Run` against `RunFields`", fieldsName, ourName),
			ratio("Loop of `dot.Rows` against `RunFields`", fieldsName, rowsLoopName)),
		s.networkSuite("operators", 1, operators, []peer{fields, runtime},
			timeOf("Time per call", fieldsName), ratio("ONNX Runtime", fieldsName, runtimeName)),
		s.networkSuite("threads", 2, threaded, []peer{run, s.ours(oneThreadName, byRun, forward.WithThreads(1)), runtime},
			ourTime, ratio("Our one thread", ourName, oneThreadName), againstRuntime),
		s.networkSuite("quantized-threads", 2, threaded, quantized, quantizedColumns...),
		s.sequenceSuite("sequences", 1, s.sequenceCases()), s.sequenceSuite("sequences-threads", 2, s.sequenceCases()),
		s.signalSuite(),
		s.productSuite(3, 4, 5, 8, 16, 17, 32, 41, 50, 64, 97, 100, 128, 256, 1000, 4096, 12_000, 16_384, 100_000, 1<<20, 1<<22),
	}
}

// otherShapes fit no tile or vector, or are not plain stacks.
func otherShapes() []shape {
	shapes := []shape{
		{"residual-64", func() model { return residual(30, 64, 2, 4) }, usualRows},
		{"residual-256", func() model { return residual(100, 256, 3, 10) }, usualRows},
	}
	for _, w := range []bench.Workload{
		{Name: "13-7-5-3", Widths: []int{13, 7, 5, 3}, Hidden: forward.Sigmoid, Output: forward.Softmax},
		{Name: "33-65-17-9", Widths: []int{33, 65, 17, 9}, Hidden: forward.Tanh},
		{Name: "301-257-129-11", Widths: []int{301, 257, 129, 11}, Hidden: forward.ReLU, Output: forward.Softmax},
		{Name: "1001-1003-999", Widths: []int{1001, 1003, 999}, Hidden: forward.ReLU},
		{Name: "4096-1", Widths: []int{4096, 1}, Output: forward.Sigmoid},
		{Name: "2048-5", Widths: []int{2048, 5}, Output: forward.Softmax},
		{Name: "3-4096", Widths: []int{3, 4096}, Output: forward.ReLU},
	} {
		shapes = append(shapes, workloadShape(w, usualRows...))
	}
	return shapes
}

func (s settings) networkSuite(name string, threads int, shapes []shape, peers []peer, columns ...column) suite {
	st := suite{name: name, subject: "Model", variant: "Rows", columns: columns}
	for _, sh := range shapes {
		for _, rows := range sh.rows {
			st.cells = append(st.cells, cell{sh.name, strconv.Itoa(rows), func() (outcome, error) {
				m := sh.build()
				return s.runHeat(&heat{model: m, rows: rows, threads: threads, batches: m.batches(rows)}, peers...)
			}})
		}
	}
	return st
}
