package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
)

// writtenHeaderSize fits any two-axis shape and aligns the data as NumPy does.
const writtenHeaderSize = 128

// An Element is a type that a [Writer] can store.
type Element interface{ float32 | float64 | int64 }

// A Writer writes a two-axis array whose row count is not known in advance.
// Its Write method takes whole rows of little-endian elements.
type Writer struct {
	*io.OffsetWriter
	file    io.WriterAt
	element reflect.Type
	columns int
}

// NewWriter starts an array with the given number of columns at the start of file.
func NewWriter[E Element](file io.WriterAt, columns int) *Writer {
	return &Writer{io.NewOffsetWriter(file, writtenHeaderSize), file, reflect.TypeFor[E](), columns}
}

// Finish writes the header, without which the file is not an array.
func (w *Writer) Finish() error {
	written, err := w.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	header := []byte(Magic + "\x01\x00")
	textSize := writtenHeaderSize - len(header) - 2
	header = binary.LittleEndian.AppendUint16(header, uint16(textSize))
	kind, size := w.element.Name()[0], int64(w.element.Size())
	text := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%d, %d), }", kind, size, written/size/int64(w.columns), w.columns)
	_, err = w.file.WriteAt(fmt.Appendf(header, "%-*s\n", textSize-1, text), 0)
	return err
}
