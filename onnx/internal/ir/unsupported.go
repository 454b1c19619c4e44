package ir

import (
	"fmt"
	"strings"
)

// An UnsupportedError says why a valid model cannot be run. Package onnx documents it.
type UnsupportedError struct {
	Operators  []string
	Reason     string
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
