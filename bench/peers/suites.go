package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

const (
	ourName       = "fastforward"
	oneThreadName = "one thread"
	runtimeName   = "onnxruntime"
	simdName      = "tphakala/simd"
	gonumName     = "gonum"
	gonnxName     = "gonnx"
	vekName       = "viterin/vek"

	chartedSuite = "workloads"

	// Outputs are of the order of one. Other orders of summation and other
	// polynomials stay well within this; another function does not.
	tolerance = 1e-4
)

// A suite is one table.
type suite struct {
	name, title string
	peers       []string
	cells       []cell
}

// A cell is one race: a line of a table.
type cell struct {
	subject string
	size    int // rows, or a product's elements
	race    func() (outcome, error)
}

func (c cell) String() string { return fmt.Sprintf("%s/%d", c.subject, c.size) }

type outcome struct {
	times      map[string]float64 // median nanoseconds, of those who could run the cell
	flops      float64            // of one call
	difference float64            // the largest of any peer from fastforward
}

// ratio is the peer's time divided by fastforward's, or 0 if it did not run.
func (o outcome) ratio(peer string) float64 { return o.times[peer] / o.times[ourName] }

func (s settings) suites() []suite {
	var workloads, otherBatches, threaded []shape
	for _, w := range bench.Workloads() {
		workloads = append(workloads, workloadShape(w, 1, 16, 256))
		switch w.Name {
		case "wide": // 10,000 rows would keep the Go peers busy for minutes
			otherBatches = append(otherBatches, workloadShape(w, 2, 3, 4, 5, 6, 7))
			threaded = append(threaded, workloadShape(w, 1, 16, 256))
		default:
			otherBatches = append(otherBatches, workloadShape(w, 2, 3, 4, 5, 6, 7, 10_000))
			threaded = append(threaded, workloadShape(w, 1, 256, 4096))
		}
	}
	peers := append([]peer{runtimePeer}, goPeers...)
	return []suite{
		s.networkSuite(chartedSuite, "Workloads, by number of rows; one thread", 1, peers, workloads),
		s.networkSuite("shapes", "Other shapes, by number of rows; one thread", 1, peers, slices.Concat(otherShapes(), otherBatches)),
		s.productSuite(3, 4, 8, 16, 17, 32, 50, 64, 100, 128, 256, 1000, 4096, 16_384, 100_000, 1<<20, 1<<22),
		s.networkSuite("threads", "Two threads each, by number of rows", 2, []peer{runtimePeer, s.ours(oneThreadName, 1)}, threaded),
	}
}

// otherShapes fit no tile or vector, or are not plain stacks.
func otherShapes() []shape {
	shapes := []shape{
		{"residual-64", func() model { return residual(30, 64, 2, 4) }, []int{1, 16, 256}},
		{"residual-256", func() model { return residual(100, 256, 3, 10) }, []int{1, 16, 256}},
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
		shapes = append(shapes, workloadShape(w, 1, 16, 256))
	}
	return shapes
}

// checkAndRace times entries, of which fastforward is the first, unless they
// disagree on one of their batches.
func checkAndRace[T dot.Float](entries []bench.Entry[T], batches int, flops float64, budget time.Duration) (outcome, error) {
	differences, err := bench.Compare(entries, batches)
	if err != nil {
		return outcome{}, err
	}
	for i, d := range differences {
		if d > tolerance {
			return outcome{}, fmt.Errorf("%s differs from %s by %.2g, more than %g", entries[i].Name, entries[0].Name, d, tolerance)
		}
	}
	timings, err := bench.Race(bench.Competitors(entries), budget)
	if err != nil {
		return outcome{}, err
	}
	o := outcome{times: map[string]float64{}, flops: flops, difference: slices.Max(differences)}
	for i, t := range timings {
		o.times[entries[i].Name] = t.Median()
	}
	return o, nil
}
