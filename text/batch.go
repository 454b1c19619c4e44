package text

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text/internal/tokenizer"
)

// batchSize returns how many tokens a batch gathers. 512 are enough to spread the cost of reading
// the weights. With several threads each gets more, so that they seldom wait for one another,
// but only about half a second's work, because the context is checked between batches.
func (e *encoder) batchSize(threads int) int {
	const least, most, flopsPerThread = 512, 2048, 5e10
	if threads == 1 {
		return least
	}
	flopsPerToken := 1.0
	for _, step := range e.network.Operations() {
		flopsPerToken += float64(step.FLOPs)
	}
	return int(min(max(flopsPerThread/flopsPerToken, least), most)) * min(threads, runtime.GOMAXPROCS(0))
}

// A batch gathers rows of tokens, and runs them through the encoder whenever it has enough.
type batch struct {
	*Model
	ctx context.Context

	tokens  tokenizer.Encoder
	inputs  [4][]int64 // in the order of inputFields
	lengths []int
	rows    []row
	outputs [][]float32
}

// A row is a text, a pair, or a window of a long text.
type row struct {
	text int // its index in the call
	// receive gets the encoder's result for the row, which it may change but not keep.
	receive func(result []float32) error
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// inBatches runs all the rows that fill adds.
func (m *Model) inBatches(ctx context.Context, fill func(*batch) error) error {
	b := batches.Get().(*batch)
	b.Model, b.ctx = m, ctx
	defer func() {
		b.reset()
		b.Model, b.ctx = nil, nil
		batches.Put(b)
	}()
	if err := fill(b); err != nil {
		return err
	}
	return b.flush()
}

func (b *batch) reset() {
	for i := range b.inputs {
		b.inputs[i] = b.inputs[i][:0]
	}
	clear(b.rows)
	b.lengths, b.rows = b.lengths[:0], b.rows[:0]
}

// addTexts adds a text or a pair after the prompt, cut to the model's length.
func (b *batch) addTexts(r row, texts ...string) (cut bool, err error) {
	// Putting the prompt in front copies the text. Of a huge one, the start is enough if even that is cut.
	const start = 4 * tokenizer.BoundedChunk
	var e tokenizer.Encoding
	if b.prompt != "" && len(texts) == 1 && len(texts[0]) > start {
		e, err = b.tokens.Encode(b.ctx, b.tokenizer, b.length, b.prompt+texts[0][:start])
	}
	if !e.Cut {
		texts[0] = b.prompt + texts[0]
		e, err = b.tokens.Encode(b.ctx, b.tokenizer, b.length, texts...)
	}
	if err != nil {
		return false, err
	}
	return e.Cut, b.add(r, e)
}

func (b *batch) add(r row, e tokenizer.Encoding) error {
	first, padID := int64(b.folder.FirstPosition()), int64(b.folder.PadID)
	next := first
	for token, slot := range e.All {
		id, kind, position := int64(token.ID), int64(slot.Type), padID
		if first == 0 || id != padID { // In RoBERTa, a "<pad>" in the text has the position of padding, and is not counted.
			position, next = next, next+1
		}
		if b.tokenizer.HidesTypes || b.folder.TokenTypes == 1 {
			kind = 0
		}
		for i, value := range [...]int64{id, kind, position, 1} {
			b.inputs[i] = append(b.inputs[i], value)
		}
	}
	b.lengths, b.rows = append(b.lengths, e.Len()), append(b.rows, r)
	if max(len(b.inputs[0]), len(b.rows)) >= b.batchSize {
		return b.flush()
	}
	return nil
}

// data returns the rows as the encoder's inputs.
func (b *batch) data() []forward.Data {
	in := make([]forward.Data, len(b.encoder.Inputs))
	for i, field := range b.encoder.Inputs {
		in[i] = forward.Ints(field.Name, b.inputs[slices.Index(inputFields, field.Name)]).WithLengths(b.lengths)
	}
	return in
}

func (b *batch) flush() error {
	if err := b.ctx.Err(); err != nil || len(b.rows) == 0 {
		return err
	}
	defer b.reset()
	e := b.encoder
	size := func(field forward.Field, rows, tokens int) int {
		if field.Axis == "" {
			return rows * field.Width
		}
		return tokens * field.Width
	}
	out := make([]forward.Data, len(e.Outputs))
	for i, field := range e.Outputs {
		if i == len(b.outputs) {
			b.outputs = append(b.outputs, nil)
		}
		n := size(field, len(b.rows), len(b.inputs[0]))
		b.outputs[i] = slices.Grow(b.outputs[i][:0], n)[:n]
		out[i] = forward.Floats(field.Name, b.outputs[i])
	}
	if err := e.network.RunFields(out, b.data()); err != nil {
		if fault, ok := errors.AsType[*forward.RowError](err); ok {
			fault.Row = b.rows[fault.Row].text
			return fmt.Errorf("the network does not take the tokens of a text: %w", fault)
		}
		return err
	}
	results := b.outputs[e.result]
	for i, r := range b.rows {
		n := size(e.Outputs[e.result], 1, b.lengths[i])
		if err := r.receive(results[:n]); err != nil {
			return err
		}
		results = results[n:]
	}
	return nil
}
