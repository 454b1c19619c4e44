// Package fail ends a lowering. Nearly every step can fail and none can go on
// afterwards, so a failure travels as a panic, which never leaves package lower.
package fail

import (
	"fmt"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A Failure is the value of such a panic.
type Failure struct{ error }

// Catch returns the failure of f, if it has one.
func Catch(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case Failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// Within calls f, and puts a place such as `input "x"` before the text of its failure.
func Within(place string, f func()) {
	if err := Catch(f); err != nil {
		panic(Invalid("%s: %w", place, err))
	}
}

// Check fails with err, unless it is nil.
func Check(err error) {
	if err != nil {
		panic(Failure{err})
	}
}

// With is the failure of an error.
func With(err error) Failure { return Failure{err} }

// Invalid is the failure of a file that breaks the rules of ONNX.
func Invalid(format string, args ...any) Failure { return Failure{fmt.Errorf(format, args...)} }

// Unsupported is the failure of a valid file.
func Unsupported(format string, args ...any) Failure { return Failure{ir.Unsupported(format, args...)} }
