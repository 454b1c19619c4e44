package npy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// A Reader yields an array's elements in row-major order, converted to T.
type Reader[T float32 | float64] struct {
	header
	source io.Reader
	done   int64 // elements read so far
	raw    []byte
}

// NewReader reads the header of the array in r. An array in Fortran order is
// read whole, since its first row is spread over the entire file.
func NewReader[T float32 | float64](r io.Reader) (*Reader[T], error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	reader := &Reader[T]{header: h, source: r}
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
func (r *Reader[T]) Shape() []int { return r.shape }

// Read fills values, or as much of it as the array has left, and returns the
// count. After the last element it returns 0 and io.EOF.
func (r *Reader[T]) Read(values []T) (int, error) {
	if r.done == r.count {
		return 0, r.end()
	}
	values = values[:min(int64(len(values)), r.count-r.done)]
	size := r.dtype.size
	r.raw = slices.Grow(r.raw[:0], len(values)*size)[:len(values)*size]
	if n, err := io.ReadFull(r.source, r.raw); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, r.truncated(n)
	} else if err != nil {
		return 0, err
	}
	for i := range values {
		x := r.dtype.value(r.raw[i*size:])
		values[i] = T(x)
		if math.IsInf(float64(values[i]), 0) && !math.IsInf(x, 0) {
			return 0, fmt.Errorf("value %d of the array, %g, is too large for %T", r.done+int64(i)+1, x, values[i])
		}
	}
	r.done += int64(len(values))
	return len(values), nil
}

// end refuses trailing data: calling numpy.save twice on one file appends a
// second array, whose rows would otherwise vanish.
func (r *Reader[T]) end() error {
	if _, err := io.ReadFull(r.source, make([]byte, 1)); err != nil {
		return err
	}
	return errors.New("more data follows the array: save one array per file")
}

func (r *Reader[T]) truncated(lastBytes int) error {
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
	r, err := NewReader[T](bytes.NewReader(data))
	if err != nil {
		return nil, nil, err
	}
	// No honest header counts more elements than the file has bytes.
	values = make([]T, min(r.count, int64(len(data))))
	for err == nil {
		_, err = r.Read(values)
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	return values, r.shape, nil
}
