package export

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// validName is a name as ONNX needs it: in UTF-8, and not empty.
func validName(name string) string { return cmp.Or(strings.ToValidUTF8(name, "_"), "unnamed") }

// fieldName returns the name in the metadata if the file's was made from it, as "x_2" from "x".
// Otherwise the field has been renamed, and it returns the file's.
func fieldName(inFile string, noted text) string {
	suffix, found := strings.CutPrefix(inFile, validName(string(noted)))
	if _, err := strconv.Atoi(strings.TrimPrefix(suffix, "_")); found && (suffix == "" || suffix[0] == '_' && err == nil) {
		return string(noted)
	}
	return inFile
}

// nodeNames gives each operator the name of the node that it serves, if that has one.
// ONNX needs them distinct, so all but the first get a count, as in "fc1#2".
type nodeNames struct {
	current string
	uses    map[string]int
}

func (n *nodeNames) next() string {
	if n.current == "" {
		return ""
	}
	name := validName(n.current)
	if n.uses[name]++; n.uses[name] == 1 && nodeName(name) == name {
		return name
	}
	return fmt.Sprint(name, "#", n.uses[name])
}

// nodeName returns the name of an operator without its count.
func nodeName(inFile string) string {
	if name, hasCount := strings.CutSuffix(strings.TrimRight(inFile, "0123456789"), "#"); hasCount {
		return name
	}
	return inFile
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
