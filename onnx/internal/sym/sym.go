// Package sym holds sizes that depend on the batch or on open axes, and says where rows and steps lie
// in a tensor. It knows nothing of operators, and adds no node to a graph.
//
// An operation that has no answer for every batch panics with a [fail.Failure].
package sym

import (
	"errors"

	"github.com/fastforward/fastforward/onnx/internal/fail"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// ErrMixesRows is the one error after which wider rows are worth a try.
var ErrMixesRows = ir.Unsupported("it would mix rows, and each row must be computed from itself alone")

// The failures of an operation that one row cannot do by itself.
var (
	MixesRows     = fail.With(ErrMixesRows)
	UsesBatchSize = fail.Invalid("it computes with the batch size or a row's number: %w", ErrMixesRows)
)

// ErrDividesByZero is the error of [Combine] for a divisor of 0.
var ErrDividesByZero = errors.New("it divides by zero")
