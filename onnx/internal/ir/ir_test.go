package ir

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func TestEncodeDecodes(t *testing.T) {
	weights := Tensor{Name: "w", Type: Float32, Dims: []int64{1, 1}, Data: Float32.AppendFloat(nil, 1.5)}
	want := &Model{
		Opsets:   map[string]int64{"": 20, "ai.onnx.ml": 3},
		Metadata: map[string]string{"key": "value"},
		Functions: []Function{{
			Domain: "d", Name: "Op", Overload: "o", Opsets: map[string]int64{"": 9}, Inputs: []string{"a"}, Outputs: []string{"b"},
			Defaults: []Attribute{Int("i", 2)}, Nodes: []Node{{Op: "A", Attributes: []Attribute{{Name: "t", Kind: KindTensor, Reference: "r"}}}},
		}},
	}
	want.Graph = Graph{
		Inputs:       []ValueInfo{{"x", Float32, []int64{Dynamic, 2}, []string{"batch", ""}}, {"scalar", Int64, []int64{}, nil}},
		Outputs:      []ValueInfo{{"y", Float64, nil, nil}},
		Initializers: []Tensor{weights, {Name: "s", Type: String, Dims: []int64{2}, Strings: []string{"a", ""}}},
		Nodes: []Node{{Name: "n", Domain: "d", Op: "Op", Overload: "o", Inputs: []string{"x", "", "w"}, Outputs: []string{"y"}, Attributes: []Attribute{
			Int("i", -1), Float("f", 0.5), Text("s", "text"), {Name: "t", Kind: KindTensor, Tensor: &weights},
			{Name: "is", Kind: KindInts, Ints: []int64{1, math.MinInt64}}, {Name: "fs", Kind: KindFloats, Floats: []float32{1, 2}},
			{Name: "ss", Kind: KindStrings, Strings: []string{"a", "b"}},
			{Name: "g", Kind: KindGraph, Graph: &Graph{Initializers: []Tensor{weights}, Nodes: []Node{{Op: "B"}}}},
		}}},
	}
	if got, err := Decode(want.Encode()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if got := len(want.Tensors()); got != 4 {
		t.Errorf("found %d tensors, want 4", got)
	}
}

func nested(depth int) []byte {
	var g Graph
	for range depth - 1 {
		g = Graph{Nodes: []Node{{Op: "If", Attributes: []Attribute{{Name: "g", Kind: KindGraph, Graph: new(g)}}}}}
	}
	return (&Model{Graph: g}).Encode()
}

// sparse is a tensor that holds 5 and 7 at the indices.
func sparse(dims []byte, indices *Tensor) []byte {
	values := IntTensor(Int8, []int64{2}, 5, 7)
	return inGraph(graphSparseInitializer, encoder{}.bytes(sparseDims, dims).
		bytes(sparseValues, slices.Concat(values.parts()...)).bytes(sparseIndices, slices.Concat(indices.parts()...)))
}

func TestSparseTensors(t *testing.T) {
	for _, indices := range []*Tensor{IntTensor(Int64, []int64{2}, 1, 5), IntTensor(Int64, []int64{2, 2}, 0, 1, 1, 2)} {
		m, err := Decode(sparse([]byte{2, 3}, indices))
		if want := []byte{0, 5, 0, 0, 0, 7}; err != nil || !bytes.Equal(m.Initializers[0].Data, want) {
			t.Errorf("got %v, %v; want %v", m, err, want)
		}
	}
}

func inGraph(number protowire.Number, message encoder) []byte {
	return encoder{}.bytes(modelGraph, encoder{}.bytes(number, message))
}

// pair starts a tensor of two elements.
func pair(t Type) encoder { return encoder{}.int(tensorType, int64(t)).int(tensorDims, 2) }

func TestStorageForms(t *testing.T) {
	floats := Float32.AppendFloat(Float32.AppendFloat(nil, 1), -2)
	doubles := Float64.AppendFloat(Float64.AppendFloat(nil, 1), -2)
	for name, c := range map[string]struct {
		tensor encoder
		want   []byte
	}{
		"packed floats":     {pair(Float32).bytes(tensorFloats, floats), floats},
		"floats one by one": {pair(Float32).fixed32(tensorFloats, math.Float32bits(1)).fixed32(tensorFloats, math.Float32bits(-2)), floats},
		"packed in parts":   {pair(Float64).bytes(tensorDoubles, doubles[:8]).bytes(tensorDoubles, doubles[8:]), doubles},
		"float16 as int32":  {pair(Float16).int(tensorInt32s, 0x3c00).int(tensorInt32s, 0xc000), []byte{0, 0x3c, 0, 0xc0}},
		"int8 as int32":     {pair(Int8).int(tensorInt32s, 1).int(tensorInt32s, -2), []byte{1, 0xfe}},
		"int4 as int32":     {pair(Int4).int(tensorInt32s, 0xe1), []byte{0xe1}},
		"packed int64":      {pair(Int64).bytes(tensorInt64s, []byte{1, 2}), Int64.AppendInt(Int64.AppendInt(nil, 1), 2)},
	} {
		file := inGraph(graphInitializer, c.tensor)
		original := bytes.Clone(file)
		m, err := Decode(file)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := m.Initializers[0].Data; !bytes.Equal(got, c.want) || !bytes.Equal(file, original) {
			t.Errorf("%s: got %v, want %v, with the file unchanged", name, got, c.want)
		}
	}
}

func TestDecodeErrors(t *testing.T) {
	tensor := func(e encoder) []byte { return inGraph(graphInitializer, e) }
	external := func(key, value string) []byte {
		return tensor(pair(Int8).int(tensorLocation, 1).bytes(tensorExternal, encoder{}.strings(entryKey, key).strings(entryValue, value)))
	}
	node := encoder{}.bytes(graphNode, encoder{}.strings(nodeOp, "A"))
	for want, file := range map[string][]byte{
		"holds 0 graphs":          encoder{}.int(modelIRVersion, 9),
		"invalid Protocol":        bytes.Repeat(protowire.AppendTag(nil, 99, protowire.StartGroupType), 1000),
		"need 8 bytes, but it":    tensor(pair(Float32).bytes(tensorRaw, make([]byte, 7))),
		"more elements than":      tensor(pair(Int64).bytes(tensorInt64s, make([]byte, 3))),
		"not of its type":         tensor(pair(Int32).bytes(tensorFloats, make([]byte, 8))),
		"in two forms":            tensor(pair(Float32).bytes(tensorFloats, make([]byte, 8)).bytes(tensorRaw, make([]byte, 8))),
		"its 0 strings":           tensor(pair(String)),
		"no element type":         tensor(pair(Undefined)),
		"are negative":            tensor(pair(Float32).int(tensorDims, -1)),
		"exceed the limit":        tensor(pair(Float32).int(tensorDims, 0).int(tensorDims, MaxElements)),
		"9 axes":                  tensor(pair(Float32).bytes(tensorDims, make([]byte, MaxRank))),
		"segments":                tensor(pair(Float32).bytes(tensorSegment, nil)),
		`offset "-1"`:             external("offset", "-1"),
		"but it has 3":            external("length", "3"),
		"indices do not match":    inGraph(graphSparseInitializer, nil),
		"index 3 is outside":      sparse([]byte{2, 3}, IntTensor(Int64, []int64{2, 2}, 0, 3, 1, 2)),
		"once they are dense":     sparse([]byte{127, 127, 127, 127}, IntTensor(Int64, []int64{2}, 0, 1)),
		"nested more than":        nested(MaxDepth + 1),
		"names no operator":       inGraph(graphNode, nil),
		"more than 500000 nodes":  encoder{}.bytes(modelGraph, bytes.Repeat(node, MaxNodes+1)),
		"more than 64 attributes": inGraph(graphNode, bytes.Repeat(encoder{}.bytes(nodeAttribute, encoder{}.strings(attributeName, "a")), 65)),
		"list items":              tensor(encoder{}.bytes(tensorDims, make([]byte, MaxEntries))),
	} {
		if _, err := Decode(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one that mentions %q", err, want)
		}
	}
}

func TestCheckStart(t *testing.T) {
	file := encoder{}.int(modelIRVersion, 9).bytes(modelGraph, make([]byte, 1000))
	for head := range len(file) {
		if err := CheckStart(file[:head], int64(len(file))); err != nil {
			t.Fatalf("with %d bytes of a sound file: %v", head, err)
		}
	}
	if err := CheckStart(file[:100], int64(len(file)-1)); err != errTruncated {
		t.Errorf("got %v for a file that lacks its last byte", err)
	}
	if err := CheckStart(make([]byte, 100), 1<<30); err != errMalformed {
		t.Errorf("got %v for a file of zeros", err)
	}
}

func TestConversions(t *testing.T) {
	for v, want := range map[float64]float64{257: 256, 259: 260, -1.5: -1.5, math.MaxFloat32: math.Inf(1)} {
		if got := BFloat16.Float(BFloat16.AppendFloat(nil, v), 0); got != want {
			t.Errorf("%v is %v in bfloat16, want %v", v, got, want)
		}
	}
	if got := []int64{Int4.Int([]byte{0xe1}, 0), Int4.Int([]byte{0xe1}, 1), Uint4.Int([]byte{0xe1}, 1)}; !slices.Equal(got, []int64{1, -2, 14}) {
		t.Errorf("got %v from four bits", got)
	}
	for elem, want := range map[Type]int64{Int8: -2, Uint8: 254, Uint16: 65534, Int32: -2, Int64: -2, Bool: 1} {
		if got := elem.Int(elem.AppendInt(elem.AppendInt(nil, 0), -2), 1); got != want {
			t.Errorf("-2 is %d in %v, want %d", got, elem, want)
		}
	}
}
