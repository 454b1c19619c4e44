package plan

// A Problem is why a row cannot be computed. The zero value is none.
type Problem uint8

// The problems.
const (
	Outside         Problem = iota + 1 // an id or a position is not among Size rows
	UnknownCategory                    //
	DividesByZero                      //
	NotAnInteger                       // a float that must become an integer is NaN or too large
	InexactInput                       // the caller's float is not surely the integer that was meant
	InexactOutput                      // the caller's slice cannot hold the value
)

// A Fault is the first row of a call that cannot be computed.
type Fault struct {
	Problem Problem
	Row     int
	Step    int // within the row, if the node or the field has an axis
	// Node is where it happened, and Column the element of its result or, if it
	// has them, of its ids. For the last two problems, Node is the index of a field.
	Node, Column int
	Size         int

	// The value at fault is one of these.
	Value             float64
	Integer           int64
	Text              string
	IsInteger, IsText bool
}

func withValue[E element](f Fault, x E) Fault {
	if f.Value = float64(x); isInteger[E]() {
		f.Integer, f.IsInteger = int64(x), true
	}
	return f
}
