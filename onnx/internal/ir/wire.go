package ir

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

var (
	errTruncated = errors.New("the file is cut short, or is not an ONNX model: a field runs past its end")
	errMalformed = errors.New("the file is damaged, or is not an ONNX model: invalid Protocol Buffers encoding")
)

// A decoder keeps the first error it meets, and reads nothing after it.
type decoder struct {
	err            error
	entries, nodes int // so far, in all graphs and functions
	sparseBytes    int64
	depth          int
}

// A field is one tag of a message and its value, without any length prefix.
type field struct {
	number protowire.Number
	wire   protowire.Type
	value  []byte
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// parsed reports whether n, from one of protowire's Consume functions, is a length.
func (d *decoder) parsed(n int) bool {
	if n >= 0 {
		return true
	}
	if errors.Is(protowire.ParseError(n), io.ErrUnexpectedEOF) {
		d.fail(errTruncated)
	}
	d.fail(errMalformed)
	return false
}

func (d *decoder) countEntry() {
	if d.entries++; d.entries == MaxEntries+1 {
		d.fail(fmt.Errorf("the file has more than %d names, attributes and list items", MaxEntries))
	}
}

func (d *decoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := message; len(rest) > 0 && d.err == nil; {
			var f field
			if f, rest = d.next(rest); d.err != nil || !yield(f) {
				return
			}
		}
	}
}

func (d *decoder) next(message []byte) (f field, rest []byte) {
	var n int
	if f.number, f.wire, n = protowire.ConsumeTag(message); !d.parsed(n) {
		return f, nil
	}
	rest = message[n:]
	switch f.wire {
	case protowire.BytesType:
		f.value, n = protowire.ConsumeBytes(rest)
	case protowire.VarintType, protowire.Fixed32Type, protowire.Fixed64Type:
		n = protowire.ConsumeFieldValue(f.number, f.wire, rest)
		f.value = rest[:max(n, 0)]
	default: // ONNX has no groups, and skipping one would recurse.
		d.fail(errMalformed)
		return f, nil
	}
	if !d.parsed(n) {
		return f, nil
	}
	// Without spare capacity, an append cannot write into the file.
	f.value = f.value[:len(f.value):len(f.value)]
	return f, rest[n:]
}

func (d *decoder) expect(f field, wire protowire.Type) []byte {
	if f.wire != wire {
		d.fail(errMalformed)
		return nil
	}
	return f.value
}

func (d *decoder) bytes(f field) []byte { return d.expect(f, protowire.BytesType) }

func (d *decoder) message(f field) iter.Seq[field] {
	d.countEntry()
	return d.fields(d.bytes(f))
}

func (d *decoder) string(f field) string {
	d.countEntry()
	return string(d.bytes(f))
}

func (d *decoder) int(f field) int64 {
	v, _ := protowire.ConsumeVarint(d.expect(f, protowire.VarintType))
	return int64(v)
}

// enum is int for a 32-bit field, in which a larger value must not wrap round to a valid one.
func (d *decoder) enum(f field) int32 {
	v := d.int(f)
	if v != int64(int32(v)) {
		d.fail(errMalformed)
	}
	return int32(v)
}

// packed returns the elements of a repeated number, which a writer may pack or give one by one.
func (d *decoder) packed(f field, element protowire.Type) []byte {
	if f.wire == protowire.BytesType {
		return f.value
	}
	return d.expect(f, element)
}

func (d *decoder) varints(packed []byte) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for rest := packed; len(rest) > 0 && d.err == nil; {
			v, n := protowire.ConsumeVarint(rest)
			if !d.parsed(n) || !yield(int64(v)) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (d *decoder) appendInts(list []int64, f field) []int64 {
	for v := range d.varints(d.packed(f, protowire.VarintType)) {
		d.countEntry()
		list = append(list, v)
	}
	return list
}

// An encoder is a message being written.
type encoder []byte

func (e encoder) int(number protowire.Number, v int64) encoder {
	return protowire.AppendVarint(protowire.AppendTag(e, number, protowire.VarintType), uint64(v))
}

func (e encoder) fixed32(number protowire.Number, v uint32) encoder {
	return protowire.AppendFixed32(protowire.AppendTag(e, number, protowire.Fixed32Type), v)
}

func (e encoder) bytes(number protowire.Number, v []byte) encoder {
	return protowire.AppendBytes(protowire.AppendTag(e, number, protowire.BytesType), v)
}

func (e encoder) strings(number protowire.Number, list ...string) encoder {
	for _, s := range list {
		e = e.bytes(number, []byte(s))
	}
	return e
}
