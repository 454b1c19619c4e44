package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Rows are the latest that a stream has given.
type rows[T dot.Float] struct {
	*batch.Rows[T]
	source *stream[T]
}

// readMore appends up to limit rows. After the last it returns io.EOF.
func (r *rows[T]) readMore(limit int) error {
	decode, err := r.source.next(limit)
	if err != nil {
		return err
	}
	return decode(r.Rows)
}

// readBatch replaces the rows with up to limit more. There are none only at the end.
func (r *rows[T]) readBatch(limit int) (err error) {
	for r.Resize(0); r.Count == 0 && err == nil; {
		err = r.readMore(limit)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readUpTo replaces the rows with the next count, or as many as are left.
func (r *rows[T]) readUpTo(count int) (err error) {
	for r.Resize(0); r.Count < count && err == nil; {
		err = r.readMore(count - r.Count)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// locate turns a model's complaint about one of the rows into one about its place in the file.
func (r *rows[T]) locate(err error) error {
	fault, ok := errors.AsType[*forward.RowError](err)
	if !ok {
		return err
	}
	return r.explain(r.Lines[fault.Row], fault)
}

func (r *rows[T]) explain(line int, fault *forward.RowError) error {
	at := wholeRow
	if i := slices.IndexFunc(r.Fields, func(f batch.Values[T]) bool { return f.Name == fault.Field }); i >= 0 {
		at = category.Place{Field: i, Column: fault.Column}
	}
	return fmt.Errorf("%s: %s %s", r.source.place(line, at), fault.Value, fault.Problem)
}
