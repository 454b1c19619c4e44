package kernel

// A Span is a run of columns that is copied from one value to another.
type Span struct {
	From, To, Length int
	Repeat           int // how many times each element is written
}
