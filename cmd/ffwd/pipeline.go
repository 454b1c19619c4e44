package main

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/fastforward/fastforward/dot"
)

// A pipeline turns rows into predictions on several goroutines. Each reads a
// batch, then parses, runs and encodes it by itself, and writes it in its turn.
// So memory holds one batch per goroutine, and both rows and errors come out
// in the order of the input.
type pipeline[T dot.Float] struct {
	source       *stream[T]
	limit        int // of the rows in a batch
	threads      int
	newPredictor func() predictor[T]
	guard        quantizeGuard[T] // used in turn, like the output

	reading  sync.Mutex
	ended    bool
	lastTurn chan error // receives the outcome of all batches read so far, once they are written
}

// An encoder appends the results for some rows in the format of the output.
// With an error, it has appended those before the faulty row.
type encoder[T dot.Float] func(encoded []byte, in *rows[T], out results[T]) ([]byte, error)

// run returns the first error at once: another goroutine may be waiting on a silent pipe.
func (p *pipeline[T]) run(output io.Writer, encode encoder[T]) error {
	p.lastTurn = make(chan error, 1)
	p.lastTurn <- nil
	outcomes := make(chan error, p.threads)
	for range p.threads {
		go func() { outcomes <- p.work(output, encode) }()
	}
	if err := <-outcomes; !errors.Is(err, io.EOF) {
		return err
	}
	p.source.finish()
	return nil
}

// work returns the first error in the whole input, or io.EOF once all of it is written.
func (p *pipeline[T]) work(output io.Writer, encode encoder[T]) error {
	in, predict := p.source.newRows(), p.newPredictor()
	var encoded []byte
	for {
		decode, before, after, err := p.read()
		var out results[T]
		in.Resize(0)
		if encoded = encoded[:0]; err == nil {
			// Each stage stops at a faulty row, so a later stage's error is an earlier row's.
			decodeErr := decode(in.Rows)
			var runErr error
			out, runErr = predict(in)
			encoded, err = encode(encoded, in, out)
			err = cmp.Or(err, runErr, decodeErr)
		}
		if earlier := <-before; earlier != nil {
			err = earlier
		} else if ruined := p.guard.check(in, out); ruined != nil {
			err = ruined
		} else if len(encoded) > 0 {
			_, writeErr := output.Write(encoded)
			err = cmp.Or(writeErr, err)
		}
		if after <- err; err != nil {
			return err
		}
	}
}

// read takes the next batch, and with it a turn to write.
func (p *pipeline[T]) read() (decode decoder[T], before, after chan error, err error) {
	p.reading.Lock()
	defer p.reading.Unlock()
	before, after = p.lastTurn, make(chan error, 1)
	p.lastTurn = after
	if p.ended {
		return nil, before, after, io.EOF
	}
	decode, err = p.source.next(p.limit)
	p.ended = err != nil
	return decode, before, after, err
}
