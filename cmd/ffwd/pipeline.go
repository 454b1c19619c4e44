package main

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A pipeline turns rows into predictions on several goroutines. Each reads a
// batch, then parses, runs and encodes it by itself, and writes it in its turn.
// So memory holds one batch per goroutine, and both rows and errors come out
// in the order of the input.
type pipeline[T dot.Float] struct {
	model   *forward.Network[T]
	source  rowSource[T]
	opts    table.Options
	threads int
	encode  encoder[T]
	output  io.Writer
	guard   quantizeGuard[T] // used in turn, like output

	reading  sync.Mutex
	ended    bool
	lastTurn chan error // receives the outcome of all batches read so far, once they are written
}

// run returns the first error at once: another goroutine may be waiting on a silent pipe.
func (p *pipeline[T]) run() error {
	p.lastTurn = make(chan error, 1)
	p.lastTurn <- nil
	outcomes, limit := make(chan error, p.threads), batchRows(p.model)
	for range p.threads {
		go func() { outcomes <- p.work(limit) }()
	}
	if err := <-outcomes; !errors.Is(err, io.EOF) {
		return err
	}
	p.source.finish()
	return nil
}

// work returns the first error in the whole input, or io.EOF once all of it is written.
func (p *pipeline[T]) work(limit int) error {
	in, results := newRows(p.source, p.opts), newPredictor(p.model)
	var encoded []byte
	for {
		decode, before, after, err := p.read(limit)
		in.Resize(0)
		if encoded = encoded[:0]; err == nil {
			// Each stage stops at a faulty row, so a later stage's error is an earlier row's.
			decodeErr := decode(in.Rows)
			runErr := results.predict(in)
			encoded, err = p.encode(encoded, in, results)
			err = cmp.Or(err, runErr, decodeErr)
		}
		if earlier := <-before; earlier != nil {
			err = earlier
		} else if ruined := p.guard.check(in, results.out); ruined != nil {
			err = ruined
		} else if len(encoded) > 0 {
			_, writeErr := p.output.Write(encoded)
			err = cmp.Or(writeErr, err)
		}
		if after <- err; err != nil {
			return err
		}
	}
}

// read takes the next batch, and with it a turn to write.
func (p *pipeline[T]) read(limit int) (decode piece[T], before, after chan error, err error) {
	p.reading.Lock()
	defer p.reading.Unlock()
	before, after = p.lastTurn, make(chan error, 1)
	p.lastTurn = after
	if p.ended {
		return nil, before, after, io.EOF
	}
	decode, err = p.source.next(limit)
	p.ended = err != nil
	return decode, before, after, err
}
