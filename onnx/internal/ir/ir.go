// Package ir reads and writes the ONNX file format: the messages of onnx.proto
// that describe a computation, without the documentation and metadata.
//
// It works on the wire format directly. Generated types would copy every
// tensor, and their registration panics in a program that links another ONNX
// package.
package ir

// Limits on what Decode accepts, far above any real dense network.
const (
	MaxFileBytes = 1<<31 - 1 // the limit of Protocol Buffers
	MaxElements  = 1 << 30   // in one tensor
	MaxRank      = 8
	MaxNodes     = 500_000
	// MaxEntries bounds the tensors, attributes, names and list items of a file
	// together: each takes many times more memory than its encoding.
	MaxEntries = 4_000_000
)

// Model is a ModelProto together with its graph.
type Model struct {
	Opsets       map[string]int64 // by domain; the standard one is ""
	Inputs       []ValueInfo
	Outputs      []ValueInfo
	Initializers []Tensor
	Nodes        []Node
}

// ValueInfo declares an input or an output.
type ValueInfo struct {
	Name string
	Type Type    // Undefined unless the value is a tensor
	Dims []int64 // nil when the rank is not declared
}

// Dynamic stands in ValueInfo.Dims for an axis of any size.
const Dynamic = -1

// Node is one use of an operator. An empty name in Inputs or Outputs omits an
// optional one.
type Node struct {
	Name       string
	Domain     string
	Op         string
	Inputs     []string
	Outputs    []string
	Attributes []Attribute
}

// Attribute is a node's parameter. A single value is held as a list of one.
// Graphs and the other kinds not named below keep their Kind and no value, so
// the decoder never recurses.
type Attribute struct {
	Name    string
	Kind    Kind
	Floats  []float32
	Ints    []int64
	Strings []string
	Tensor  *Tensor
}

// Int returns an attribute that is one integer.
func Int(name string, v int64) Attribute {
	return Attribute{Name: name, Kind: KindInt, Ints: []int64{v}}
}

// Float returns an attribute that is one number.
func Float(name string, v float32) Attribute {
	return Attribute{Name: name, Kind: KindFloat, Floats: []float32{v}}
}

// Text returns an attribute that is one string.
func Text(name, v string) Attribute {
	return Attribute{Name: name, Kind: KindString, Strings: []string{v}}
}

// Kind is AttributeProto.AttributeType.
type Kind int32

// The kinds of attribute whose values are decoded.
const (
	KindFloat   Kind = 1
	KindInt     Kind = 2
	KindString  Kind = 3
	KindTensor  Kind = 4
	KindFloats  Kind = 6
	KindInts    Kind = 7
	KindStrings Kind = 8
)

// Tensor is a constant. Its elements are in Data, Strings or External.
type Tensor struct {
	Name     string
	Type     Type
	Dims     []int64
	Data     []byte // little-endian; usually a slice of the file
	Strings  []string
	External *External
}

// External locates a tensor's data in another file.
type External struct {
	Location string
	Offset   int64
}

// Elements is the product of the dimensions, which Decode has checked.
func (t *Tensor) Elements() int64 {
	n := int64(1)
	for _, d := range t.Dims {
		n *= d
	}
	return n
}

// Bytes is the size of a numeric tensor's data.
func (t *Tensor) Bytes() int64 { return t.Elements() * int64(t.Type.Size()) }

// Field numbers, from onnx.proto.
const (
	modelIRVersion = 1
	modelProducer  = 2
	modelGraph     = 7
	modelOpset     = 8

	opsetDomain  = 1
	opsetVersion = 2

	graphNode              = 1
	graphName              = 2
	graphInitializer       = 5
	graphInput             = 11
	graphOutput            = 12
	graphSparseInitializer = 15

	nodeInput     = 1
	nodeOutput    = 2
	nodeName      = 3
	nodeOp        = 4
	nodeAttribute = 5
	nodeDomain    = 7

	attributeName    = 1
	attributeFloat   = 2
	attributeInt     = 3
	attributeString  = 4
	attributeTensor  = 5
	attributeFloats  = 7
	attributeInts    = 8
	attributeStrings = 9
	attributeKind    = 20

	valueName      = 1
	valueType      = 2
	typeTensor     = 1
	typeElement    = 1
	typeShape      = 2
	shapeDimension = 1
	dimensionValue = 1
	dimensionName  = 2

	tensorDims     = 1
	tensorType     = 2
	tensorSegment  = 3
	tensorFloats   = 4
	tensorInt32s   = 5
	tensorStrings  = 6
	tensorInt64s   = 7
	tensorName     = 8
	tensorRaw      = 9
	tensorDoubles  = 10
	tensorUint64s  = 11
	tensorExternal = 13
	tensorLocation = 14

	entryKey   = 1
	entryValue = 2
)
