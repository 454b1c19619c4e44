package npy

import (
	"encoding/binary"
	"fmt"
	"io"
)

// writtenHeaderSize fits any two-axis shape and aligns the data as NumPy does.
const writtenHeaderSize = 128

// A Writer writes a two-axis array whose row count is not known in advance.
type Writer[T float32 | float64] struct {
	file    io.WriterAt
	columns int
	count   int64 // elements written so far
	raw     []byte
}

// NewWriter starts an array with the given number of columns at the start of file.
func NewWriter[T float32 | float64](file io.WriterAt, columns int) *Writer[T] {
	return &Writer[T]{file: file, columns: columns}
}

// Write appends whole rows.
func (w *Writer[T]) Write(rows []T) (err error) {
	if w.raw, err = binary.Append(w.raw[:0], binary.LittleEndian, rows); err != nil {
		return err
	}
	_, err = w.file.WriteAt(w.raw, writtenHeaderSize+w.count*int64(binary.Size(T(0))))
	w.count += int64(len(rows))
	return err
}

// Finish writes the header, without which the file is not an array.
func (w *Writer[T]) Finish() error {
	header := []byte(Magic + "\x01\x00")
	textSize := writtenHeaderSize - len(header) - 2
	header = binary.LittleEndian.AppendUint16(header, uint16(textSize))
	text := fmt.Sprintf("{'descr': '<f%d', 'fortran_order': False, 'shape': (%d, %d), }",
		binary.Size(T(0)), w.count/int64(w.columns), w.columns)
	_, err := w.file.WriteAt(fmt.Appendf(header, "%-*s\n", textSize-1, text), 0)
	return err
}
