package npy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// A Reader yields an array's elements in row-major order.
type Reader struct {
	header
	source io.Reader
	done   int64 // elements read so far
}

// NewReader reads the header of the array in r. An array in Fortran order is
// read whole, since its first row is spread over the entire file.
func NewReader(r io.Reader) (*Reader, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	reader := &Reader{header: h, source: r}
	if h.fortranOrder {
		// The buffer grows with the data, so a header that lies costs nothing.
		size := h.count * int64(h.dtype.size)
		data, err := io.ReadAll(io.LimitReader(r, size))
		if err != nil {
			return nil, err
		}
		if int64(len(data)) < size {
			return nil, reader.truncated(len(data))
		}
		reader.source = io.MultiReader(bytes.NewReader(toRowMajor(data, h.shape, h.dtype.size)), r)
	}
	return reader, nil
}

// Shape returns the length of each axis.
func (r *Reader) Shape() []int { return r.shape }

// Next returns count elements, or as many as are left. After the last it returns io.EOF.
func (r *Reader) Next(count int) (Elements, error) {
	if r.done == r.count {
		return Elements{}, r.end()
	}
	e := Elements{r.dtype, make([]byte, min(int64(count), r.count-r.done)*int64(r.dtype.size))}
	if n, err := io.ReadFull(r.source, e.raw); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Elements{}, r.truncated(n)
	} else if err != nil {
		return Elements{}, err
	}
	if r.dtype.bigEndian {
		for element := range slices.Chunk(e.raw, r.dtype.size) {
			slices.Reverse(element)
		}
	}
	r.done += int64(e.Len())
	return e, nil
}

// end refuses trailing data: calling numpy.save twice on one file appends a
// second array, whose rows would otherwise vanish.
func (r *Reader) end() error {
	if _, err := io.ReadFull(r.source, make([]byte, 1)); err != nil {
		return err
	}
	return errors.New("more data follows the array: save one array per file")
}

func (r *Reader) truncated(lastBytes int) error {
	return fmt.Errorf("the file is cut short: it ends after %d of %d values", r.done+int64(lastBytes/r.dtype.size), r.count)
}

// toRowMajor reorders elements of the given size whose first axis varies fastest.
func toRowMajor(data []byte, shape []int, size int) []byte {
	out := make([]byte, len(data))
	for from := range len(data) / size {
		to, rest := 0, from
		for _, length := range shape {
			to, rest = to*length+rest%length, rest/length
		}
		copy(out[to*size:][:size], data[from*size:])
	}
	return out
}

// ReadFile returns the whole array in the named file, in row-major order.
func ReadFile[T float32 | float64](path string) (values []T, shape []int, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	if values, shape, err = decode[T](data); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, shape, nil
}

func decode[T float32 | float64](data []byte) (values []T, shape []int, err error) {
	r, err := NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, nil, err
	}
	for err == nil {
		var e Elements
		// No honest header counts more elements than the file has bytes.
		if e, err = r.Next(len(data)); err == nil {
			values = make([]T, e.Len())
			_, err = Floats(values, e)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	return values, r.shape, nil
}
