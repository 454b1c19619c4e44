package ir

import (
	"errors"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// storage gathers the fields that can hold a tensor's elements. They may come
// before the type that gives them meaning.
type storage struct {
	field    protowire.Number // which of them was used
	data     []byte
	external bool
	keys     map[string]string
}

func (d *decoder) tensor(message field) (t Tensor) {
	var s storage
	for f := range d.message(message) {
		switch f.number {
		case tensorName:
			t.Name = d.string(f)
		case tensorType:
			t.Type = Type(d.enum(f))
		case tensorDims:
			t.Dims = d.appendInts(t.Dims, f)
		case tensorRaw:
			d.store(&s, f, protowire.BytesType)
		case tensorFloats:
			d.store(&s, f, protowire.Fixed32Type)
		case tensorDoubles:
			d.store(&s, f, protowire.Fixed64Type)
		case tensorInt32s, tensorInt64s, tensorUint64s:
			d.store(&s, f, protowire.VarintType)
		case tensorStrings:
			t.Strings = append(t.Strings, d.string(f))
		case tensorLocation:
			s.external = d.int(f) != 0
		case tensorExternal:
			d.entry(f, &s.keys)
		case tensorSegment:
			d.fail(errors.New("tensors in segments are not supported"))
		}
	}
	if d.err == nil {
		if err := d.fill(&t, s); err != nil {
			d.fail(fmt.Errorf("tensor %.80q: %w", t.Name, err))
		}
	}
	return t
}

func (d *decoder) store(s *storage, f field, element protowire.Type) {
	switch data := d.packed(f, element); {
	case len(s.data) == 0:
		s.field, s.data = f.number, data
	case s.field == f.number:
		s.data = append(s.data, data...)
	case len(data) > 0:
		d.fail(errors.New("a tensor holds its data in two forms"))
	}
}

// fill gives t its elements, and checks that they are as many as its dimensions say.
func (d *decoder) fill(t *Tensor, s storage) error {
	if err := CheckDims(t.Dims); err != nil {
		return err
	}
	switch {
	case t.Type == Undefined:
		return errors.New("it has no element type")
	case !t.Type.Known():
		return nil // Left to the caller, who can first name the operators that use it.
	case t.Type == String:
		if int64(len(t.Strings)) != t.Elements() {
			return fmt.Errorf("dimensions %v do not match its %d strings", t.Dims, len(t.Strings))
		}
		return nil
	case s.external:
		return t.locate(s.keys)
	case len(s.data) > 0 && s.field != tensorRaw && s.field != t.Type.field():
		return fmt.Errorf("its data is not of its type, %v", t.Type)
	case s.field == tensorRaw || s.field == tensorFloats || s.field == tensorDoubles:
		t.Data = s.data
	default:
		for v := range d.varints(s.data) {
			if t.Data = t.Type.AppendInt(t.Data, v); int64(len(t.Data)) > t.Bytes() {
				return fmt.Errorf("it has more elements than dimensions %v", t.Dims)
			}
		}
	}
	return t.checkLength(int64(len(t.Data)))
}

// field is where a tensor of this type keeps its elements, if not in raw_data.
func (t Type) field() protowire.Number {
	switch t {
	case Float32:
		return tensorFloats
	case Float64:
		return tensorDoubles
	case Int64:
		return tensorInt64s
	case Uint32, Uint64:
		return tensorUint64s
	default:
		return tensorInt32s
	}
}

func (t *Tensor) checkLength(bytes int64) error {
	if bytes != t.Bytes() {
		return fmt.Errorf("dimensions %v of %v need %d bytes, but it has %d", t.Dims, t.Type, t.Bytes(), bytes)
	}
	return nil
}

func (t *Tensor) locate(keys map[string]string) error {
	numbers := map[string]int64{"offset": 0, "length": t.Bytes()}
	for _, key := range []string{"offset", "length"} {
		if text, ok := keys[key]; ok {
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil || n < 0 {
				return fmt.Errorf("its external data has %s %.80q", key, text)
			}
			numbers[key] = n
		}
	}
	t.External = &External{Location: keys["location"], Offset: numbers["offset"]}
	return t.checkLength(numbers["length"])
}

// CheckDims returns an error unless dims are within MaxRank and MaxElements.
// An empty axis does not excuse the others, so no partial product overflows.
func CheckDims(dims []int64) error {
	if len(dims) > MaxRank {
		return fmt.Errorf("%d axes are more than the limit of %d", len(dims), MaxRank)
	}
	product := int64(1)
	for _, d := range dims {
		if d < 0 {
			return fmt.Errorf("dimensions %v are negative", dims)
		}
		if d > MaxElements/product {
			return fmt.Errorf("dimensions %v exceed the limit of %d elements", dims, MaxElements)
		}
		product *= max(d, 1)
	}
	return nil
}
