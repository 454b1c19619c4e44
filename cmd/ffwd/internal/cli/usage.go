package cli

import "fmt"

// A UsageError is a mistake in the arguments rather than in a file.
type UsageError struct{ error }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
