package main

import (
	"slices"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

// A sequenceRace is a file with an open axis, and one batch of rows for it.
type sequenceRace struct {
	file, int8File []byte // the second is ONNX Runtime's quantised form, if there is one
	rows           int
	inputs         []sequence
	output         sequence // without data
}

// A sequence is the rows of one field, one after the other. Zeros are its padding.
type sequence struct {
	tensor
	lengths []int // nil without an open axis
}

// steps returns where a row starts, and its number of steps.
func (s sequence) steps(row int) (first, count int) {
	if s.shared {
		row = 0
	}
	if s.lengths == nil {
		return row, 1
	}
	for _, n := range s.lengths[:row] {
		first += n
	}
	return first, s.lengths[row]
}

func (s sequence) longest() int { return slices.Max(append([]int{1}, s.lengths...)) }

// shape is that of some rows of a number of steps. Ids have one element in each, and no axis for it.
func (s sequence) shape(rows, steps int) ort.Shape {
	switch {
	case s.lengths == nil:
		return ort.NewShape(int64(rows), int64(s.width))
	case s.width == 1:
		return ort.NewShape(int64(rows), int64(steps))
	}
	return ort.NewShape(int64(rows), int64(steps), int64(s.width))
}

// part returns the elements of some steps, without copying them.
func (t tensor) part(first, count int) tensor {
	if t.ids != nil {
		t.ids = t.ids[first*t.width:][:count*t.width]
	} else {
		t.floats = t.floats[first*t.width:][:count*t.width]
	}
	return t
}

// resized returns zeros of t's type for a number of steps.
func (t tensor) resized(steps int) tensor {
	if t.ids != nil {
		t.ids = make([]int64, steps*t.width)
	} else {
		t.floats = bench.Aligned[float32](steps * t.width)
	}
	return t
}

func (r *sequenceRace) results() sequence {
	out := r.output
	first, count := out.steps(r.rows - 1)
	out.tensor = out.resized(first + count)
	return out
}

func (s settings) oursOnSequences(name string, r *sequenceRace, file []byte, q forward.Quantization) peer {
	return peer{name, func(h *heat) (entry, error) {
		if file == nil {
			return entry{}, errCannotRun
		}
		model, err := onnx.LoadBytes[float32](file, forward.WithPath(s.path), forward.WithThreads(h.threads), forward.WithQuantization(q))
		if err != nil {
			return entry{}, err
		}
		var in []forward.Data
		for _, input := range r.inputs {
			data := input.data()
			if input.lengths != nil {
				data = data.WithLengths(input.lengths)
			}
			in = append(in, data)
		}
		results := []tensor{r.results().tensor}
		out := asData(results)
		e := newEntry(results, rotation([][]forward.Data{in}, func(in []forward.Data) error { return model.RunFields(out, in) }))
		e.quantized = name != ourName
		return e, nil
	}}
}

// runtimeOnSequences enters ONNX Runtime with one call for each row, or with one for all, padded to the longest.
func runtimeOnSequences(name string, r *sequenceRace, file []byte, padded bool) peer {
	return peer{name, func(h *heat) (entry, error) {
		if file == nil || padded && r.rows == 1 {
			return entry{}, errCannotRun
		}
		session, err := openSession(h, file)
		if err != nil {
			return entry{}, err
		}
		out := r.results()
		calls, unpad := r.callForEachRow(out), func() {}
		if padded {
			calls, unpad = r.paddedCall(out)
		}
		bindings := make([]*ort.IoBinding, len(calls))
		for i, fields := range calls {
			if bindings[i], err = bind(h, session, fields[:len(r.inputs)], fields[len(r.inputs):]); err != nil {
				return entry{}, err
			}
		}
		return runtimeEntry(h, []tensor{out.tensor}, func(n int) error {
			defer unpad() // once after all the calls, so that the results can be compared
			return rotation(bindings, session.RunWithBinding)(n * len(bindings))
		}, name == runtimeInt8Name), nil
	}}
}

// callForEachRow returns the fields of each call: the inputs, and then the output.
func (r *sequenceRace) callForEachRow(out sequence) [][]shaped {
	calls := make([][]shaped, r.rows)
	for row := range calls {
		for _, s := range append(slices.Clip(r.inputs), out) {
			first, count := s.steps(row)
			calls[row] = append(calls[row], shaped{s.part(first, count), s.shape(1, count)})
		}
	}
	return calls
}

// paddedCall returns the fields of a single call, and a function that copies its output to out, less the padding.
func (r *sequenceRace) paddedCall(out sequence) (calls [][]shaped, unpad func()) {
	var fields []shaped
	for _, s := range append(slices.Clip(r.inputs), out) {
		rows, longest := s.rows(r.rows), s.longest()
		padded := s.resized(rows * longest)
		eachRow := func(move func(own, inPadded tensor)) {
			for row := range rows {
				first, count := s.steps(row)
				move(s.part(first, count), padded.part(row*longest, count))
			}
		}
		if s.name == out.name {
			unpad = func() { eachRow(func(own, inPadded tensor) { copy(own.floats, inPadded.floats) }) }
		}
		eachRow(func(own, inPadded tensor) { copy(inPadded.floats, own.floats); copy(inPadded.ids, own.ids) })
		fields = append(fields, shaped{padded, s.shape(rows, longest)})
	}
	return [][]shaped{fields}, unpad
}

// A sequenceCase is one cell of a suite of sequences.
type sequenceCase struct {
	model, rows string
	build       func() (*sequenceRace, error)
}

func (s settings) sequenceSuite(name string, threads int, cases []sequenceCase) suite {
	best := func(heading, ours string) column { return ratio(heading, ours, runtimeName, paddedName) }
	st := suite{name: name, subject: "Model", variant: "Rows", columns: []column{
		timeOf("Our float32", ourName), best("float32 against its best", ourName), best("Int16", int16Name), best("Int8", int8Name),
		ratio("float32 against padded", ourName, paddedName), ratio("Int16 against padded", int16Name, paddedName),
		ratio("Int8 against its int8", int8Name, runtimeInt8Name), ratio("Its int8 file against its int8", quantizedFileName, runtimeInt8Name),
	}}
	for _, c := range cases {
		st.cells = append(st.cells, cell{c.model, c.rows, func() (outcome, error) {
			r, err := c.build()
			if err != nil {
				return nil, err
			}
			return s.runHeat(&heat{rows: r.rows, threads: threads, batches: make([][]tensor, 1)},
				s.oursOnSequences(ourName, r, r.file, 0), s.oursOnSequences(int16Name, r, r.file, forward.Int16),
				s.oursOnSequences(int8Name, r, r.file, forward.Int8), s.oursOnSequences(quantizedFileName, r, r.int8File, 0),
				runtimeOnSequences(runtimeName, r, r.file, false), runtimeOnSequences(paddedName, r, r.file, true),
				runtimeOnSequences(runtimeInt8Name, r, r.int8File, false))
		}})
	}
	return st
}
