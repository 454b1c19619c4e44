// Package ir reads and writes the ONNX file format: the messages of onnx.proto
// that describe a computation, without its documentation.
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
	MaxDepth     = 32 // of graphs within nodes, and calls within functions
	// MaxSparseBytes bounds the sparse tensors of a file together, once they are dense.
	MaxSparseBytes = 64 << 20
	// MaxEntries bounds the tensors, attributes, names and list items of a file
	// together: each takes many times more memory than its encoding.
	MaxEntries = 4_000_000
)

// MaxDerivedBytes bounds the memory that a model may ask for beyond its weights, such as
// folded constants and the values of one row. So a few bytes cannot ask for terabytes.
func MaxDerivedBytes(fileBytes int64) int64 { return 64<<20 + 64*fileBytes }

// Model is a ModelProto together with its graph.
type Model struct {
	Graph
	Opsets    map[string]int64 // by domain; the standard one is ""
	Functions []Function
	Metadata  map[string]string
	Producer  string
}

// OwnProducer is the Producer of the files that package export writes.
const OwnProducer = "fastforward"

// Graph is a model's graph, or the body of a node such as If. A body may also
// read the names of the graphs around it.
type Graph struct {
	Inputs       []ValueInfo
	Outputs      []ValueInfo
	Initializers []Tensor
	Nodes        []Node
}

// Function is an operator that a model defines itself.
type Function struct {
	Domain, Name, Overload string
	Opsets                 map[string]int64
	Inputs, Outputs        []string
	Attributes             []string // those without a default, which Decode leaves out
	Defaults               []Attribute
	Nodes                  []Node
}

// ValueInfo declares an input or an output.
type ValueInfo struct {
	Name string
	Type Type    // Undefined unless the value is a tensor
	Dims []int64 // nil when the rank is not declared
	// DimNames has the name of each axis that has one. It is nil or as long as Dims.
	DimNames []string
}

// Dynamic stands in ValueInfo.Dims for an axis of any size.
const Dynamic = -1

// Node is one use of an operator. An empty name in Inputs or Outputs omits an
// optional one.
type Node struct {
	Name       string
	Domain     string
	Op         string
	Overload   string // chooses among functions of one name
	Inputs     []string
	Outputs    []string
	Attributes []Attribute
}

// Attribute is a node's parameter. A single value is held as a list of one.
// Kinds that are not named below keep their Kind and no value.
type Attribute struct {
	Name    string
	Kind    Kind
	Floats  []float32
	Ints    []int64
	Strings []string
	Tensor  *Tensor
	Graph   *Graph
	// Reference names the attribute of the surrounding function that gives the value.
	Reference string
}

// Int returns an attribute that is one integer.
func Int(name string, v int64) Attribute {
	return Attribute{Name: name, Kind: KindInt, Ints: []int64{v}}
}

// Ints returns an attribute that is a list of integers.
func Ints(name string, v ...int64) Attribute {
	return Attribute{Name: name, Kind: KindInts, Ints: v}
}

// Float returns an attribute that is one number.
func Float(name string, v float32) Attribute {
	return Attribute{Name: name, Kind: KindFloat, Floats: []float32{v}}
}

// Text returns an attribute that is one string.
func Text(name, v string) Attribute {
	return Attribute{Name: name, Kind: KindString, Strings: []string{v}}
}

// TensorAttribute returns an attribute that is one tensor.
func TensorAttribute(name string, t *Tensor) Attribute {
	return Attribute{Name: name, Kind: KindTensor, Tensor: t}
}

// Kind is AttributeProto.AttributeType.
type Kind int32

// The kinds of attribute whose values are decoded.
const (
	KindFloat   Kind = 1
	KindInt     Kind = 2
	KindString  Kind = 3
	KindTensor  Kind = 4
	KindGraph   Kind = 5
	KindFloats  Kind = 6
	KindInts    Kind = 7
	KindStrings Kind = 8
	kindSparse  Kind = 11 // decoded as KindTensor
)

// Tensor is a constant, and dense even if the file's is sparse. Its elements are in Data, Strings or External.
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
func (t *Tensor) Bytes() int64 { return (t.Elements()*int64(t.Type.Bits()) + 7) / 8 }

// IntTensor returns a tensor of Bool or of an integer type of whole bytes.
func IntTensor[I int | int8 | int16 | int64 | uint8](elem Type, dims []int64, values ...I) *Tensor {
	t := &Tensor{Type: elem, Dims: dims, Data: make([]byte, 0, len(values)*elem.Size())}
	for _, v := range values {
		t.Data = elem.AppendInt(t.Data, int64(v))
	}
	return t
}

// FloatTensor returns a tensor of a floating-point type.
func FloatTensor[T ~float32 | ~float64](elem Type, dims []int64, values ...T) *Tensor {
	t := &Tensor{Type: elem, Dims: dims, Data: make([]byte, 0, len(values)*elem.Size())}
	for _, v := range values {
		t.Data = elem.AppendFloat(t.Data, float64(v))
	}
	return t
}

// Tensors lists the initializers and the tensors in attributes, at any depth.
func (g *Graph) Tensors() []*Tensor {
	var tensors []*Tensor
	for i := range g.Initializers {
		tensors = append(tensors, &g.Initializers[i])
	}
	for _, n := range g.Nodes {
		for _, a := range n.Attributes {
			if a.Tensor != nil {
				tensors = append(tensors, a.Tensor)
			}
			if a.Graph != nil {
				tensors = append(tensors, a.Graph.Tensors()...)
			}
		}
	}
	return tensors
}

// Subgraphs returns the graphs among a node's attributes: the branches of an If, or the body of a Loop.
func (n *Node) Subgraphs() (graphs []*Graph) {
	for _, a := range n.Attributes {
		if a.Graph != nil {
			graphs = append(graphs, a.Graph)
		}
	}
	return graphs
}

// The domains of the operators for scikit-learn's models, and of ONNX Runtime's own.
const MLDomain, RuntimeDomain = "ai.onnx.ml", "com.microsoft"
