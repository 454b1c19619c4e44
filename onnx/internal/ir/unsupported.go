package ir

import (
	"fmt"
	"strings"
)

// An UnsupportedError says why a valid model cannot be run.
type UnsupportedError struct {
	// Operators are those that the package lacks, sorted. The domain comes first
	// unless it is the standard one. It is empty if the obstacle is something else.
	Operators []string
	// Reason names any other obstacle, such as a computation that mixes rows.
	Reason string
	// Selectable lists the outputs that need none of the Operators, and can be
	// chosen with forward.WithOutputs.
	Selectable []string
}

// Unsupported returns an *UnsupportedError with the given reason.
func Unsupported(format string, args ...any) error {
	return &UnsupportedError{Reason: fmt.Sprintf(format, args...)}
}

func (e *UnsupportedError) Error() string {
	text := e.Reason
	if len(e.Operators) > 0 {
		why := e.Reason
		if why == "" {
			why = "docs/models.md lists those that can be run"
		}
		text = "unsupported operators: " + strings.Join(e.Operators, ", ") + " (" + why + ")"
	}
	if len(e.Selectable) > 0 {
		text += fmt.Sprintf("; these outputs can be selected without them: %.80q", e.Selectable)
	}
	return text
}
