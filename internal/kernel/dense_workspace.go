package kernel

import "github.com/fastforward/fastforward/dot"

// A Workspace is the memory that one goroutine needs to run any dense layer.
// The zero value is ready, and grows with the rows that are run.
type Workspace[T dot.Float] struct {
	list        []T     // of the inputs that are not zero
	rows        []T     // rounded to integers
	extremeRows []int   // that an integer layer must compute again
	extreme     []T     // for [IntegerDense.rerun]
	sums        []int64 // for [IntegerDense.runLong]
}

func (w *Workspace[T]) listFor(depth, rows int) *T {
	return &grow(&w.list, rows*(1+depth)+lineBytes)[0]
}

func (w *Workspace[T]) rowsFor(n int) []T { return grow(&w.rows, n) }

// grow returns the first n elements of a buffer, which it replaces if it is too short.
func grow[T dot.Float](buffer *[]T, n int) []T {
	if len(*buffer) < n {
		*buffer = Aligned[T](n)
	}
	return (*buffer)[:n]
}
