package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/npy"
)

// writeArray chooses the narrowest type that holds all the outputs.
func (r rowWriter[T]) writeArray(file io.WriterAt) error {
	if err := checkFlat(r.outputs); err != nil {
		return err
	}
	if field, ok := firstOfType(r.outputs, forward.Text); ok {
		return cli.Usagef("the output %q is text, which needs a table, not a .npy array", field.Name)
	}
	_, hasFloats := firstOfType(r.outputs, forward.Float)
	switch _, hasInts := firstOfType(r.outputs, forward.Int); {
	case hasInts && hasFloats:
		return writeArrayOf[float64](r, file)
	case hasInts:
		return writeArrayOf[int64](r, file)
	}
	return writeArrayOf[T](r, file)
}

func writeArrayOf[E npy.Element, T dot.Float](r rowWriter[T], file io.WriterAt) error {
	array := npy.NewWriter[E](file, rowWidth(r.outputs))
	if err := r.run(array, encodeArray[E, T]); err != nil {
		return err
	}
	return array.Finish()
}

func encodeArray[E npy.Element, T dot.Float](encoded []byte, in *rows[T], out results[T]) ([]byte, error) {
	const largestExact = 1 << 53
	width := 0
	for _, field := range out.fields {
		width += field.Width
	}
	elements := make([]E, 0, out.count*width)
	isFloat := E(1)/2 != 0
	for row := range out.count {
		for i := range out.fields {
			field := &out.fields[i]
			from, to := row*field.Width, (row+1)*field.Width
			if field.Type == forward.Float {
				elements = appendConverted(elements, field.Floats[from:to])
				continue
			}
			ints := field.Ints[from:to]
			if at := slices.IndexFunc(ints, func(n int64) bool { return n > largestExact || n < -largestExact }); isFloat && at >= 0 {
				return encoded, fmt.Errorf("%s: the output %q is %d, which an array of floats would round: write a table, or --select the integers alone",
					in.source.place(in.Lines[row], wholeRow), field.Name, ints[at])
			}
			elements = appendConverted(elements, ints)
		}
	}
	return binary.Append(encoded, binary.LittleEndian, elements)
}

func appendConverted[To, From npy.Element](to []To, from []From) []To {
	for _, x := range from {
		to = append(to, To(x))
	}
	return to
}
