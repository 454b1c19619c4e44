package main

import (
	"math"
	"slices"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

// A caller enters a heat through one of the calls of a network.
type caller func(*heat, *forward.Network[float32]) (entry, error)

// ours enters fastforward, loaded from the file that ONNX Runtime gets.
func (s settings) ours(name string, call caller, opts ...forward.Option) peer {
	return peer{name, func(h *heat) (entry, error) {
		file, err := h.file(h.write, dialect{opset: opset})
		if err != nil {
			return entry{}, err
		}
		loaded, err := onnx.LoadBytes[float32](file, append([]forward.Option{forward.WithPath(s.path), forward.WithThreads(h.threads)}, opts...)...)
		if err != nil {
			return entry{}, err
		}
		return call(h, loaded.Network)
	}}
}

func (s settings) quantized(q forward.Quantization) peer {
	return s.ours(q.String(), func(h *heat, net *forward.Network[float32]) (entry, error) {
		e, err := byRun(h, net)
		e.quantized = true
		return e, err
	}, forward.WithQuantization(q))
}

// byRun gives Run rows of floats, each of which holds a shared input again.
func byRun(h *heat, net *forward.Network[float32]) (entry, error) {
	if slices.ContainsFunc(h.inputs, func(p port) bool { return p.words != nil }) {
		return entry{}, errCannotRun
	}
	results := h.results(h.rows)
	out := results[0].floats
	if len(results) > 1 {
		out = bench.Aligned[float32](h.rows * net.Outputs())
	}
	batches := converted(h.batches, func(batch []tensor) []float32 { return joinRows(batch, h.rows, net.Inputs()) })
	loop := rotation(batches, func(in []float32) error { return net.Run(out, in) })
	return newEntry(results, func(n int) error {
		if len(results) > 1 {
			defer splitRows(results, out)
		}
		return loop(n)
	}), nil
}

func joinRows(batch []tensor, rows, width int) []float32 {
	joined := bench.Aligned[float32](rows * width)[:0]
	for row := range rows {
		for _, t := range batch {
			first := row % t.rows(rows) * t.width
			for i := first; i < first+t.width; i++ {
				if t.ids != nil {
					joined = append(joined, float32(t.ids[i]))
				} else {
					joined = append(joined, t.floats[i])
				}
			}
		}
	}
	return joined
}

// splitRows takes apart rows of scores and ids.
func splitRows(results []tensor, rows []float32) {
	scores, ids := results[0].floats[:0], results[1].ids[:0]
	for row := range slices.Chunk(rows, results[0].width+results[1].width) {
		scores = append(scores, row[:results[0].width]...)
		for _, id := range row[results[0].width:] {
			ids = append(ids, int64(id))
		}
	}
}

func byRunFields(h *heat, net *forward.Network[float32]) (entry, error) {
	results := h.results(h.rows)
	out := asData(results)
	return newEntry(results, rotation(converted(h.batches, asData), func(in []forward.Data) error { return net.RunFields(out, in) })), nil
}

func asData(tensors []tensor) []forward.Data {
	data := make([]forward.Data, len(tensors))
	for i, t := range tensors {
		data[i] = t.data()
	}
	return data
}

func (t tensor) data() forward.Data {
	switch {
	case t.ids != nil:
		return forward.Ints(t.name, t.ids)
	case t.texts != nil:
		return forward.Strings(t.name, t.texts)
	}
	return forward.Floats(t.name, t.floats)
}

// enterRowsLoop searches as one would without a network: dot.Rows for each query, then a pass over the scores.
func (s settings) enterRowsLoop(h *heat) (entry, error) {
	if h.items == nil {
		return entry{}, errCannotRun
	}
	results, width, best := h.results(h.rows), h.inputs[0].width, h.outputs[0].width
	scores := bench.Aligned[float32](len(h.items) / width)
	return newEntry(results, rotation(h.batches, func(batch []tensor) error {
		for row := range h.rows {
			dot.RowsOn(s.path, scores, h.items, batch[0].floats[row*width:][:width])
			keepBest(results[0].floats[row*best:][:best], results[1].ids[row*best:][:best], scores)
		}
		return nil
	})), nil
}

// keepBest sets best to the highest scores in falling order, and ids to their places.
func keepBest(best []float32, ids []int64, scores []float32) {
	for i := range best {
		best[i] = -math.MaxFloat32
	}
	last := len(best) - 1
	for id, score := range scores {
		if score <= best[last] {
			continue
		}
		i := last
		for ; i > 0 && best[i-1] < score; i-- {
			best[i], ids[i] = best[i-1], ids[i-1]
		}
		best[i], ids[i] = score, int64(id)
	}
}
