package graph

import "github.com/fastforward/fastforward/internal/kernel"

// An Operator combines two values element by element. It indexes [Operators].
type Operator uint8

// The operators. Package forward has the first of them, in this order.
const (
	Add Operator = iota
	Sub
	Mul
	Div // of integers, towards zero
	Min
	Max
	Greater // like the next two: 1, 0, or NaN when either side is NaN
	GreaterOrEqual
	Equal
	Pow
	Mod       // with the sign of the divisor
	Remainder // with the sign of the dividend
	IsGreater // like the next two: 1 or 0, and 0 when either side is NaN
	IsGreaterOrEqual
	IsEqual
)

// An OperatorInfo is all that is known about an [Operator].
type OperatorInfo struct {
	Name     string
	Kernel   kernel.Operator
	Compares bool // the result is Float whatever the operands are
	// ONNX spells the operator on the floats x and z in standard operators.
	ONNX Formula
	// Slopes are the derivatives by x and by z, as in [Function].
	Slopes [2]Formula
}

// Operators is the table of operators.
var Operators = []OperatorInfo{
	Add: {Name: "add", Kernel: kernel.Add, ONNX: "Add(x, z)", Slopes: [2]Formula{"1", "1"}},
	Sub: {Name: "sub", Kernel: kernel.Sub, ONNX: "Sub(x, z)", Slopes: [2]Formula{"1", "-1"}},
	Mul: {Name: "mul", Kernel: kernel.Mul, ONNX: "Mul(x, z)", Slopes: [2]Formula{"z", "x"}},
	Div: {Name: "div", Kernel: kernel.Div, ONNX: "Div(x, z)", Slopes: [2]Formula{"div(1, z)", "neg(div(y, z))"}},
	Min: {
		Name: "min", Kernel: kernel.Min, ONNX: "Min(x, z)",
		Slopes: [2]Formula{"mul(add(greater(z, x), greater_or_equal(z, x)), 0.5)", "mul(add(greater(x, z), greater_or_equal(x, z)), 0.5)"},
	},
	Max: {
		Name: "max", Kernel: kernel.Max, ONNX: "Max(x, z)",
		Slopes: [2]Formula{"mul(add(greater(x, z), greater_or_equal(x, z)), 0.5)", "mul(add(greater(z, x), greater_or_equal(z, x)), 0.5)"},
	},
	Greater: {
		Name: "greater", Kernel: kernel.Greater, Compares: true,
		ONNX: "Where(Or(IsNaN(x), IsNaN(z)), Add(x, z), Cast(Greater(x, z), to=T))",
	},
	GreaterOrEqual: {
		Name: "greater_or_equal", Kernel: kernel.GreaterOrEqual, Compares: true,
		ONNX: "Where(Or(IsNaN(x), IsNaN(z)), Add(x, z), Cast(GreaterOrEqual(x, z), to=T))",
	},
	Equal: {
		Name: "equal", Kernel: kernel.Equal, Compares: true,
		ONNX: "Where(Or(IsNaN(x), IsNaN(z)), Add(x, z), Cast(Equal(x, z), to=T))",
	},
	Pow: {
		Name: "pow", Kernel: kernel.Pow, ONNX: "Pow(x, z)",
		Slopes: [2]Formula{"select(z, mul(z, pow(x, sub(z, 1))), 0)", "select(x, mul(y, log(x)), 0)"},
	},
	Mod: {Name: "mod", ONNX: "Mod(x, z)"}, // of integers only
	Remainder: {
		Name: "remainder", Kernel: kernel.Remainder, ONNX: "Mod(x, z, fmod=1)",
		Slopes: [2]Formula{"1", "round(div(sub(y, x), z))"},
	},
	IsGreater:        {Name: "is_greater", Kernel: kernel.IsGreater, Compares: true, ONNX: "Cast(Greater(x, z), to=T)"},
	IsGreaterOrEqual: {Name: "is_greater_or_equal", Kernel: kernel.IsGreaterOrEqual, Compares: true, ONNX: "Cast(GreaterOrEqual(x, z), to=T)"},
	IsEqual:          {Name: "is_equal", Kernel: kernel.IsEqual, Compares: true, ONNX: "Cast(Equal(x, z), to=T)"},
}

// A Reduction turns a run of elements into one, which is NaN when any of them
// is. It indexes [Reductions].
type Reduction uint8

// The reductions.
const (
	Sum Reduction = iota
	Mean
	Largest
	ProductOf // multiplies from first to last
)

// A ReductionInfo is all that is known about a [Reduction].
type ReductionInfo struct {
	Name string
	ONNX string // the operator
}

// Reductions is the table of reductions.
var Reductions = []ReductionInfo{
	Sum:       {"sum", "ReduceSum"},
	Mean:      {"mean", "ReduceMean"},
	Largest:   {"largest", "ReduceMax"},
	ProductOf: {"product", "ReduceProd"},
}
