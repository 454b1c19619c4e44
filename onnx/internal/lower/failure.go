package lower

import (
	"fmt"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// A failure ends the lowering. Nearly every step can fail and none can go on
// afterwards, so a failure travels as a panic, which never leaves the package.
type failure struct{ error }

// catch returns the failure of f, if it has one.
func catch(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// check fails with err, unless it is nil.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// invalid is the failure of a file that breaks the rules of ONNX.
func invalid(format string, args ...any) failure { return failure{fmt.Errorf(format, args...)} }

// unsupported is the failure of a valid file.
func unsupported(format string, args ...any) failure { return failure{ir.Unsupported(format, args...)} }

// errMixesRows is the one error after which wider rows are worth a try.
var errMixesRows = ir.Unsupported("it would mix rows, and each row must be computed from itself alone")

var (
	mixesRows     = failure{errMixesRows}
	usesBatchSize = invalid("it computes with the batch size or a row's number: %w", errMixesRows)
)

// onlyForOneBatch marks the error of a file that declares a batch of any size, but works for one size at most.
type onlyForOneBatch struct{ error }

func (e onlyForOneBatch) Unwrap() error { return e.error }
