package graph

import "strings"

// A Formula is nested calls, such as "Mul(x, Sigmoid(x))". An argument is a
// call, a name or a number, and may have a label, as in "Elu(x, alpha=a)". As
// text, the tables stay readable and link no code for saving or training.
type Formula string

// Split returns the outermost name of f and its arguments.
func (f Formula) Split() (name string, arguments []Formula) {
	name, rest, isCall := strings.Cut(strings.TrimSpace(string(f)), "(")
	if !isCall {
		return name, nil
	}
	depth, start := 0, 0
	for i, c := range rest {
		if depth == 0 && (c == ',' || c == ')') {
			arguments, start = append(arguments, Formula(strings.TrimSpace(rest[start:i]))), i+1
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return name, arguments
}
