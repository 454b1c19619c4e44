package safetensors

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

const (
	maxFileSize   = 2 << 30
	maxHeaderSize = 16 << 20
	maxElements   = 1 << 27
	maxNameSize   = 1024
)

// A tensor is one entry of the header.
type tensor struct {
	name    string
	Dtype   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"` // its start and end within the data
}

// precision is zero for a dtype that is not a float we read.
func (t *tensor) precision() Precision { return dtypes[t.Dtype] }

// A header lists the tensors of a file.
type header struct {
	tensors  []*tensor // in the order of their data
	metadata map[string]json.RawMessage
}

// byName also has the further names of shared tensors, which save_model stores
// once. Its metadata then maps each name that it left out to the one it kept.
func (h *header) byName() map[string]*tensor {
	stored := make(map[string]*tensor, len(h.tensors))
	for _, t := range h.tensors {
		stored[t.name] = t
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

// readHeader reads a file of the given size up to its data.
func readHeader(r *bufio.Reader, size int64) (*header, error) {
	head, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := modelfile.Recognize(head); err != nil {
		return nil, err
	}
	if size > maxFileSize {
		return nil, fmt.Errorf("the file has %d bytes, over the limit of %d GiB", size, maxFileSize>>30)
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
	if headerSize > maxHeaderSize {
		return nil, fmt.Errorf("the header has %d bytes, over the limit of %d MiB", headerSize, maxHeaderSize>>20)
	}
	h, err := decodeHeader(json.NewDecoder(io.LimitReader(r, int64(headerSize))))
	if err != nil {
		return nil, fmt.Errorf("damaged header: %w", err)
	}
	slices.SortStableFunc(h.tensors, func(a, b *tensor) int { return slices.Compare(a.Offsets, b.Offsets) })
	return h, checkOffsets(h.tensors, size-int64(headerSize))
}

// decodeHeader goes entry by entry, since a map would hide a repeated name.
func decodeHeader(d *json.Decoder) (*header, error) {
	if _, err := d.Token(); err != nil {
		return nil, err
	}
	h := &header{}
	seen := map[string]bool{}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, err
		}
		name := fmt.Sprint(key)
		switch {
		case len(name) > maxNameSize:
			return nil, errLongName(name)
		case seen[name]:
			return nil, fmt.Errorf("%q occurs twice", name)
		case name == "__metadata__":
			err = d.Decode(&h.metadata)
		default:
			t := &tensor{name: name}
			if err = d.Decode(t); err == nil && len(t.Offsets) != 2 {
				err = errors.New("data_offsets must be two numbers")
			}
			h.tensors = append(h.tensors, t)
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

func errLongName(name string) error {
	return fmt.Errorf("the name %.40q... is over the limit of %d bytes", name, maxNameSize)
}

// checkOffsets requires the tensors to tile the data, as the format does. With
// no overlap, a small file cannot ask for much memory.
func checkOffsets(tensors []*tensor, dataSize int64) error {
	var next int64
	for _, t := range tensors {
		start, end := t.Offsets[0], t.Offsets[1]
		if end > dataSize {
			return fmt.Errorf("tensor %q ends at byte %d of %d: the file is damaged or cut short", t.name, end, dataSize)
		}
		if start != next || end < start {
			return fmt.Errorf("tensor %q has the offsets %v, but the next free byte is %d", t.name, t.Offsets, next)
		}
		next = end
	}
	if next != dataSize {
		return fmt.Errorf("the last %d bytes belong to no tensor", dataSize-next)
	}
	return nil
}

// check makes sure that t's data is floats which fill its shape.
func (t *tensor) check() error {
	if t.precision() == 0 {
		return fmt.Errorf("tensor %q has the type %.20q, not F16, BF16, F32 or F64", t.name, t.Dtype)
	}
	elements := 1
	for _, length := range t.Shape {
		if length < 1 || length > maxElements/elements {
			return fmt.Errorf("tensor %q has the shape %v, but must have 1 to %d elements", t.name, t.Shape, maxElements)
		}
		elements *= length
	}
	if got, want := t.Offsets[1]-t.Offsets[0], int64(elements*t.precision().Size()); got != want {
		return fmt.Errorf("tensor %q has %d bytes, but %s%v takes %d", t.name, got, t.Dtype, t.Shape, want)
	}
	return nil
}
