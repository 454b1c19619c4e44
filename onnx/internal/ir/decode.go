package ir

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Decode reads a model. Its tensors may be slices of data, which is never written.
func Decode(data []byte) (*Model, error) {
	var d decoder
	m := &Model{Opsets: map[string]int64{}}
	graphs := 0
	for f := range d.fields(data) {
		switch f.number {
		case modelGraph:
			graphs++
			m.Graph = d.graph(f)
		case modelOpset:
			d.opset(f, m.Opsets)
		case modelFunction:
			m.Functions = append(m.Functions, d.function(f))
		case modelProducer:
			m.Producer = d.string(f)
		case modelMetadata:
			d.entry(f, &m.Metadata)
		}
	}
	if graphs != 1 {
		d.fail(fmt.Errorf("the file is damaged, or is not an ONNX model: it holds %d graphs", graphs))
	}
	if d.err != nil {
		return nil, d.err
	}
	return m, nil
}

// CheckStart returns an error if a file of the given size that starts with head cannot
// be a model, or is shorter than its graph. So a large wrong file is refused unread.
func CheckStart(head []byte, size int64) error {
	const longestPrefix = 2 * binary.MaxVarintLen64 // a tag and a length
	var d decoder
	for rest := head; len(rest) >= longestPrefix && d.err == nil; _, rest = d.next(rest) {
		_, wire, n := protowire.ConsumeTag(rest)
		if wire != protowire.BytesType {
			continue
		}
		length, m := protowire.ConsumeVarint(rest[n:])
		if !d.parsed(m) {
			break
		}
		if length > uint64(size-int64(len(head)-len(rest)+n+m)) {
			return errTruncated
		}
		if length > uint64(len(rest)-n-m) {
			break
		}
	}
	return d.err
}

func (d *decoder) opset(message field, opsets map[string]int64) {
	var domain string
	var version int64
	for f := range d.message(message) {
		switch f.number {
		case opsetDomain:
			domain = d.domain(f)
		case opsetVersion:
			version = d.int(f)
		}
	}
	// Of several imports of one domain, the specification binds nodes to the highest.
	opsets[domain] = max(opsets[domain], version)
}

func (d *decoder) domain(f field) string {
	if name := d.string(f); name != "ai.onnx" {
		return name
	}
	return ""
}

// entry adds a key and its value to a map, which it makes if need be.
func (d *decoder) entry(message field, entries *map[string]string) {
	var key, value string
	for f := range d.message(message) {
		switch f.number {
		case entryKey:
			key = d.string(f)
		case entryValue:
			value = d.string(f)
		}
	}
	if *entries == nil {
		*entries = map[string]string{}
	}
	(*entries)[key] = value
}

func (d *decoder) function(message field) Function {
	fn := Function{Opsets: map[string]int64{}}
	for f := range d.message(message) {
		switch f.number {
		case functionName:
			fn.Name = d.string(f)
		case functionDomain:
			fn.Domain = d.domain(f)
		case functionOverload:
			fn.Overload = d.string(f)
		case functionOpset:
			d.opset(f, fn.Opsets)
		case functionInput:
			fn.Inputs = append(fn.Inputs, d.string(f))
		case functionOutput:
			fn.Outputs = append(fn.Outputs, d.string(f))
		case functionDefault:
			fn.Defaults = d.appendAttribute(fn.Defaults, f)
		case functionNode:
			fn.Nodes = append(fn.Nodes, d.node(f))
		}
	}
	return fn
}
