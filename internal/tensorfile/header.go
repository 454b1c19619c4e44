// Package tensorfile reads the safetensors format: a JSON header, and then each tensor's bytes.
package tensorfile

import (
	"bufio"
	"bytes"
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
	maxHeaderSize = 16 << 20
	maxNameSize   = 1024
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
	// Tensors has a shared tensor under each of its names.
	Tensors   map[string]*Tensor
	DataStart int64 // in the file

	consumed bytes.Buffer // what has been read of the file, which may be more than the header
}

// ReadHeader reads and checks the start of a file of the given size.
func ReadHeader(file io.Reader, size int64) (*Header, error) {
	h := &Header{Tensors: map[string]*Tensor{}}
	r := bufio.NewReader(io.TeeReader(file, &h.consumed))
	head, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := modelfile.Recognize(head); err != nil {
		return nil, err
	}
	const lengthSize = 8
	if len(head) <= lengthSize || head[lengthSize] != '{' {
		return nil, errors.New("not a safetensors file: it does not start with a length and a JSON header")
	}
	var headerSize uint64
	if err := binary.Read(r, binary.LittleEndian, &headerSize); err != nil {
		return nil, err
	}
	if headerSize > uint64(size-lengthSize) {
		return nil, fmt.Errorf("the header claims %d bytes, but only %d follow: the file is damaged or cut short", headerSize, size-lengthSize)
	}
	if headerSize > maxHeaderSize {
		return nil, fmt.Errorf("the header has %d bytes, over the limit of %d MiB", headerSize, maxHeaderSize>>20)
	}
	tensors, metadata, err := decodeHeader(json.NewDecoder(io.LimitReader(r, int64(headerSize))))
	if err != nil {
		return nil, fmt.Errorf("damaged header: %w", err)
	}
	for _, t := range tensors {
		h.Tensors[t.Name] = t
	}
	h.DataStart = lengthSize + int64(headerSize)
	return h, cmp.Or(checkOffsets(tensors, size-h.DataStart), h.addSharedNames(metadata))
}

// decodeHeader goes entry by entry, since a map would hide a repeated name.
func decodeHeader(d *json.Decoder) (tensors []*Tensor, metadata map[string]json.RawMessage, err error) {
	if _, err := d.Token(); err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, nil, err
		}
		name := fmt.Sprint(key)
		switch {
		case len(name) > maxNameSize:
			return nil, nil, longNameError(name)
		case seen[name]:
			return nil, nil, fmt.Errorf("%q occurs twice", name)
		case name == "__metadata__":
			err = d.Decode(&metadata)
		default:
			t := &Tensor{Name: name}
			if err = d.Decode(t); err == nil && len(t.Offsets) != 2 {
				err = errors.New("data_offsets must be two numbers")
			}
			tensors = append(tensors, t)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%q: %w", name, err)
		}
		seen[name] = true
	}
	if _, err := d.Token(); err != nil {
		return nil, nil, err
	}
	// This also consumes the padding.
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, nil, cmp.Or(err, errors.New("more follows the JSON object"))
	}
	return tensors, metadata, nil
}

// addSharedNames adds the names that save_model leaves out when it stores a shared tensor
// once. Its metadata maps each of them to the name that it kept: "2.weight": "0.weight".
func (h *Header) addSharedNames(metadata map[string]json.RawMessage) error {
	stored := maps.Clone(h.Tensors)
	for name, value := range metadata {
		var kept string
		isParameter := strings.HasSuffix(name, "weight") || strings.HasSuffix(name, "bias")
		if !isParameter || stored[name] != nil || json.Unmarshal(value, &kept) != nil || stored[kept] == nil {
			continue
		}
		if len(name) > maxNameSize {
			return longNameError(name)
		}
		h.Tensors[name] = stored[kept]
	}
	return nil
}

func longNameError(name string) error {
	return fmt.Errorf("the name %.40q... is over the limit of %d bytes", name, maxNameSize)
}

// checkOffsets requires the tensors to tile the data, as the format does. With
// no overlap, a small file cannot ask for much memory.
func checkOffsets(tensors []*Tensor, dataSize int64) error {
	slices.SortStableFunc(tensors, func(a, b *Tensor) int { return slices.Compare(a.Offsets, b.Offsets) })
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
	if got, want := t.Offsets[1]-t.Offsets[0], int64(elements*modelfile.Size(t.Precision())); got != want {
		return fmt.Errorf("tensor %q has %d bytes, but %s%v takes %d", t.Name, got, t.Dtype, t.Shape, want)
	}
	return nil
}
