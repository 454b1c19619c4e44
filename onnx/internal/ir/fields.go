package ir

// Field numbers, from onnx.proto.
const (
	modelIRVersion = 1
	modelProducer  = 2
	modelGraph     = 7
	modelOpset     = 8
	modelMetadata  = 14
	modelFunction  = 25

	functionName      = 1
	functionInput     = 4
	functionOutput    = 5
	functionAttribute = 6
	functionNode      = 7
	functionOpset     = 9
	functionDomain    = 10
	functionDefault   = 11
	functionOverload  = 13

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
	nodeOverload  = 8

	attributeName      = 1
	attributeFloat     = 2
	attributeInt       = 3
	attributeString    = 4
	attributeTensor    = 5
	attributeGraph     = 6
	attributeFloats    = 7
	attributeInts      = 8
	attributeStrings   = 9
	attributeKind      = 20
	attributeReference = 21
	attributeSparse    = 22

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

	sparseValues  = 1
	sparseIndices = 2
	sparseDims    = 3

	entryKey   = 1
	entryValue = 2
)
