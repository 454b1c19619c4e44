// Package tensorfile reads the safetensors format: a JSON header, and then each tensor's bytes.
package tensorfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// The limits, in bytes.
const (
	MaxHeaderSize = 16 << 20
	MaxNameSize   = 1024
)

// A Tensor is one entry of the header.
type Tensor struct {
	Name    string  `json:"-"`
	Dtype   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"` // its start and end within the data
}

// Precision is zero for a dtype that is not a float we read.
func (t *Tensor) Precision() modelfile.Precision { return dtypes[t.Dtype] }

var dtypes = map[string]modelfile.Precision{
	"F16": modelfile.Float16, "BF16": modelfile.BFloat16, "F32": modelfile.Float32, "F64": modelfile.Float64,
}

// A Header lists the tensors of a file.
type Header struct {
	Tensors   []*Tensor // in the order of their data
	DataStart int64     // in the file
	metadata  map[string]json.RawMessage
}

// ByName also has the further names of shared tensors, which save_model stores
// once. Its metadata then maps each name that it left out to the one it kept.
func (h *Header) ByName() map[string]*Tensor {
	stored := make(map[string]*Tensor, len(h.Tensors))
	for _, t := range h.Tensors {
		stored[t.Name] = t
	}
	all := maps.Clone(stored)
	for name, value := range h.metadata {
		var kept string
		isParameter := strings.HasSuffix(name, "weight") || strings.HasSuffix(name, "bias")
		if isParameter && stored[name] == nil && json.Unmarshal(value, &kept) == nil && stored[kept] != nil {
			all[name] = stored[kept]
		}
	}
	return all
}

// ReadHeader reads a file of the given size up to its data.
func ReadHeader(r *bufio.Reader, size int64) (*Header, error) {
	head, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := modelfile.Recognize(head); err != nil {
		return nil, err
	}
	var headerSize uint64
	if len(head) <= binary.Size(headerSize) || head[binary.Size(headerSize)] != '{' {
		return nil, errors.New("not a safetensors file: it does not start with a length and a JSON header")
	}
	if err := binary.Read(r, binary.LittleEndian, &headerSize); err != nil {
		return nil, err
	}
	size -= int64(binary.Size(headerSize))
	if headerSize > uint64(size) {
		return nil, fmt.Errorf("the header claims %d bytes, but only %d follow: the file is damaged or cut short", headerSize, size)
	}
	if headerSize > MaxHeaderSize {
		return nil, fmt.Errorf("the header has %d bytes, over the limit of %d MiB", headerSize, MaxHeaderSize>>20)
	}
	h, err := decodeHeader(json.NewDecoder(io.LimitReader(r, int64(headerSize))))
	if err != nil {
		return nil, fmt.Errorf("damaged header: %w", err)
	}
	h.DataStart = int64(binary.Size(headerSize)) + int64(headerSize)
	slices.SortStableFunc(h.Tensors, func(a, b *Tensor) int { return slices.Compare(a.Offsets, b.Offsets) })
	return h, checkOffsets(h.Tensors, size-int64(headerSize))
}

// decodeHeader goes entry by entry, since a map would hide a repeated name.
func decodeHeader(d *json.Decoder) (*Header, error) {
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	h := &Header{}
	seen := map[string]bool{}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, err
		}
		name := fmt.Sprint(key)
		switch {
		case len(name) > MaxNameSize:
			return nil, ErrLongName(name)
		case seen[name]:
			return nil, fmt.Errorf("%q occurs twice", name)
		case name == "__metadata__":
			err = d.Decode(&h.metadata)
		default:
			t := &Tensor{Name: name}
			if err = d.Decode(t); err == nil && len(t.Offsets) != 2 {
				err = errors.New("data_offsets must be two numbers")
			}
			h.Tensors = append(h.Tensors, t)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		seen[name] = true
	}
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	// This also consumes the padding.
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("more follows the JSON object"))
	}
	return h, nil
}

// ErrLongName is the error for a name beyond the limit.
func ErrLongName(name string) error {
	return fmt.Errorf("the name %.40q... is over the limit of %d bytes", name, MaxNameSize)
}

// checkOffsets requires the tensors to tile the data, as the format does. With
// no overlap, a small file cannot ask for much memory.
func checkOffsets(tensors []*Tensor, dataSize int64) error {
	var next int64
	for _, t := range tensors {
		start, end := t.Offsets[0], t.Offsets[1]
		if end > dataSize {
			return fmt.Errorf("tensor %q ends at byte %d of %d: the file is damaged or cut short", t.Name, end, dataSize)
		}
		if start != next || end < start {
			return fmt.Errorf("tensor %q has the offsets %v, but the next free byte is %d", t.Name, t.Offsets, next)
		}
		next = end
	}
	if next != dataSize {
		return fmt.Errorf("the last %d bytes belong to no tensor", dataSize-next)
	}
	return nil
}

// Check makes sure that t's data is floats which fill its shape.
func (t *Tensor) Check(maxElements int) error {
	if t.Precision() == 0 {
		return fmt.Errorf("tensor %q has the type %.20q, not F16, BF16, F32 or F64", t.Name, t.Dtype)
	}
	elements := 1
	for _, length := range t.Shape {
		if length < 1 || length > maxElements/elements {
			return fmt.Errorf("tensor %q has the shape %v, but must have 1 to %d elements", t.Name, t.Shape, maxElements)
		}
		elements *= length
	}
	if got, want := t.Offsets[1]-t.Offsets[0], int64(elements*t.Precision().Size()); got != want {
		return fmt.Errorf("tensor %q has %d bytes, but %s%v takes %d", t.Name, got, t.Dtype, t.Shape, want)
	}
	return nil
}
