package lower

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// The operators follow their definitions from oldestOpset to newestOpset.
//
// A new opset has nearly always added element types, attributes or inputs, each
// of which is refused when it is met, so a few more are taken on trust.
const (
	oldestOpset   = 11
	newestOpset   = 26
	newestMLOpset = 5
	opsetsOnTrust = 4
)

// CheckSupport names every unknown operator or, if there is none, an opset that is out of range.
func CheckSupport(m *ir.Model) error {
	unknown, domains := map[string]bool{}, map[string]bool{}
	for i := range m.Nodes {
		n := &m.Nodes[i]
		domains[n.Domain] = true
		// A dot in the operator's own name must not pass for a domain.
		if _, ok := findOperator(n); !ok || strings.Contains(n.Op, ".") {
			quoted := strconv.Quote(fmt.Sprintf("%.80s", operatorName(n)))
			unknown[quoted[1:len(quoted)-1]] = true
		}
	}
	if len(unknown) > 0 {
		return &ir.UnsupportedError{Operators: slices.Sorted(maps.Keys(unknown))}
	}
	if domains[""] {
		if err := checkOpset("opset", m.Opsets[""], oldest(m), newestOpset); err != nil {
			return err
		}
	}
	if domains[mlDomain] {
		return checkOpset(mlDomain+" opset", m.Opsets[mlDomain], 1, newestMLOpset)
	}
	return nil
}

// oldest makes one exception: skl2onnx gives a linear classifier opset 9 for the
// sake of a Cast, whose definition there is still that of oldestOpset.
func oldest(m *ir.Model) int64 {
	if slices.ContainsFunc(m.Nodes, func(n ir.Node) bool { return n.Domain == "" && n.Op != "Cast" && n.Op != "Identity" }) {
		return oldestOpset
	}
	return 9
}

func checkOpset(name string, version, oldest, newest int64) error {
	switch {
	case version == 0:
		return fmt.Errorf("the model declares no %s: the file may be cut short", name)
	case version < oldest || version > newest+opsetsOnTrust:
		return fmt.Errorf("%s %d is not supported: export the model with one from %d to %d", name, version, oldest, newest)
	}
	return nil
}
