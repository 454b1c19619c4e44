package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

var errShape = errors.New(`the request must be {"rows": [[…], …]}, with at least one row`)

// readRows passes each row of a request to use as it arrives, in a slice that it reuses.
func readRows(body io.Reader, width int, use func(row []float32) error) error {
	decoder := json.NewDecoder(body)
	if err := expect(decoder, json.Delim('{'), "rows", json.Delim('[')); err != nil {
		return err
	}
	var numbers []*float32 // pointers, because encoding/json would turn a null into a zero
	row, count := make([]float32, width), 0
	for decoder.More() {
		count++
		if err := decoder.Decode(&numbers); err != nil {
			return fmt.Errorf("row %d: %w", count, err)
		}
		if len(numbers) != width || slices.Contains(numbers, nil) {
			return fmt.Errorf("row %d must be %d numbers", count, width)
		}
		for i, x := range numbers {
			row[i] = *x
		}
		if err := use(row); err != nil {
			return fmt.Errorf("row %d: %w", count, err)
		}
	}
	if err := expect(decoder, json.Delim(']'), json.Delim('}')); err != nil || count == 0 {
		return cmp.Or(err, errShape)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errShape)
	}
	return nil
}

func expect(decoder *json.Decoder, tokens ...json.Token) error {
	for _, want := range tokens {
		if got, err := decoder.Token(); err != nil || got != want {
			return errors.Join(errShape, err)
		}
	}
	return nil
}
