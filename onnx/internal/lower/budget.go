package lower

import "errors"

// A budget is the bytes that lowering may still derive from a model: folded
// constants, index lists, copies of shared weights, the values of one row. It
// is in proportion to the file, so a few bytes cannot ask for terabytes, and it
// keeps the time to load linear too.
type budget int64

const (
	baseBudget    = 64 << 20
	budgetPerByte = 64
)

// What an element costs. The figures are the same for either precision and on
// every architecture, so that a file loads everywhere or nowhere.
const (
	weightBytes  = 4
	numberBytes  = 8
	integerBytes = 16
	layerBytes   = 1024 // beside its weights
)

var ErrOverBudget = errors.New("the model would expand far beyond its own size (the limit is 64 MiB plus 64 times its files)")

func newBudget(fileBytes int64) *budget { return new(budget(baseBudget + budgetPerByte*fileBytes)) }

func (b *budget) spend(elements, bytesEach int) error {
	if *b -= budget(elements) * budget(bytesEach); *b < 0 {
		return ErrOverBudget
	}
	return nil
}
