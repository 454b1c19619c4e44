package kernel

import "github.com/fastforward/fastforward/dot"

// preempt gives the runtime a chance to stop the goroutine. A signal that
// lands in assembly is ignored, so in a loop of kernel calls only the stack
// check of a Go function that is neither inlined nor a leaf can be relied on.
//
//go:noinline
func preempt() {
	if watchPreempt != nil {
		watchPreempt()
	}
}

// watchPreempt is set by tests alone. The call of it keeps preempt from being a leaf.
var watchPreempt func()

// maxElements bounds the elements of one assembly call: about 100 µs of the
// slowest function on the narrowest vectors.
const maxElements = 8192

// inPieces cuts elements in rows of a width, the last of which may be short, into
// pieces for one call: some whole rows, or n elements from column i of one row.
func inPieces[T dot.Float](elements, width int, call func(r, rows, i, n int)) {
	if elements == 0 {
		return
	}
	rows, most := elements/width, max(1, maxElements/Padded[T](width))
	for r := 0; r < rows; r += most {
		for i := 0; i < width; i += maxElements {
			preempt()
			call(r, min(rows-r, most), i, min(width-i, maxElements))
		}
	}
	if rest := elements - rows*width; rest > 0 {
		call(rows, 1, 0, rest)
	}
}
