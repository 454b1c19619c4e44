package onnx

import (
	"errors"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// An UnsupportedError says why a valid model cannot be run.
type UnsupportedError struct {
	// Operators are those that the package lacks, sorted. The domain comes first
	// unless it is the standard one. It is empty if the obstacle is something else.
	Operators []string
	// Reason names any other obstacle, such as a computation that mixes rows.
	Reason string
	// Selectable lists the outputs that need none of the Operators, and can be
	// chosen with [forward.WithOutputs].
	Selectable []string
}

func (e *UnsupportedError) Error() string { return (*ir.UnsupportedError)(e).Error() }

// A refusal is an error whose cause is an [*UnsupportedError].
type refusal struct {
	text  string
	cause *UnsupportedError
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.cause }

// withPublicType turns an internal UnsupportedError, even a wrapped one, into the public one. It keeps the text.
func withPublicType(err error) error {
	switch cause, ok := errors.AsType[*ir.UnsupportedError](err); {
	case !ok:
		return err
	case errors.Unwrap(err) == nil:
		return (*UnsupportedError)(cause)
	default:
		return refusal{err.Error(), (*UnsupportedError)(cause)}
	}
}
