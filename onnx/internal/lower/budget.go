package lower

import "github.com/fastforward/fastforward/onnx/internal/fail"

// A budget is the bytes that lowering may still derive from a model: folded
// constants, index lists, unrolled loops, the values of one row. It is in
// proportion to the file, so a few bytes cannot ask for terabytes, and it keeps
// the time to load linear too.
type budget int64

const (
	baseBudget    = 64 << 20
	budgetPerByte = 64
)

// What things cost. The figures are the same for either precision and on every
// architecture, so that a file loads everywhere or nowhere.
const (
	numberBytes  = 8
	integerBytes = 24
	nameBytes    = 64   // a name that is defined or read
	stepBytes    = 256  // one of many steps that a single operator makes
	layerBytes   = 1024 // a layer, not counting its weights
)

var overBudget = fail.Unsupported("the model would expand far beyond its own size (the limit is 64 MiB plus 64 times its files)")

func newBudget(fileBytes int64) *budget { return new(budget(baseBudget + budgetPerByte*fileBytes)) }

func (b *budget) spend(elements, bytesEach int) {
	if *b -= budget(elements) * budget(bytesEach); *b < 0 {
		panic(overBudget)
	}
}
