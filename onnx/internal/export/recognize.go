package export

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// knownForms has a line for every spelling that a form has had in any release:
// the float types that it serves, the form's name, and its key. Lines are never
// removed, so no file depends on how today's writer would spell it.
//
//go:embed forms.txt
var knownForms string

type formKey struct {
	float ir.Type
	key   string
}

// formNames leads from a key to the name of its form.
var formNames = sync.OnceValue(func() map[formKey]string {
	names := map[formKey]string{}
	for line := range strings.Lines(knownForms) {
		bits, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, key, _ := strings.Cut(rest, " ")
		for float, word := range floatWords {
			if strings.Contains(bits, word) {
				names[formKey{float, key}] = name
			}
		}
	}
	return names
})

var floatWords = map[ir.Type]string{ir.Float32: "32", ir.Float64: "64"}

// operatorKey is that of a standard operator, such as "Gemm/20 transB=1". Integers and
// words choose what it does. Its other attributes, and counts such as num_scan_inputs, are left for its form to read.
func operatorKey(n *ir.Node, opsets map[string]int64) string {
	words := []string{fmt.Sprint(url.QueryEscape(n.Domain+n.Op), "/", opsets[n.Domain])}
	for _, a := range n.Attributes {
		switch word := url.QueryEscape(a.Name); {
		case a.Kind == ir.KindInt && a.Ints != nil && !strings.HasPrefix(a.Name, "num_"):
			words = append(words, fmt.Sprint(word, "=", a.Ints[0]))
		case a.Kind == ir.KindString && a.Strings != nil:
			words = append(words, word+"="+url.QueryEscape(a.Strings[0]))
		default:
			words = append(words, word)
		}
	}
	slices.Sort(words[1:])
	return strings.Join(words, " ")
}

// functionKey is a digest of a function's name and of all that decides its
// result. The names within its body do not count. It must never change.
func functionKey(f *ir.Function) string {
	digest, numbers := sha256.New(), map[string]int{}
	write := func(format string, values ...any) { _, _ = fmt.Fprintf(digest, format+"\n", values...) }
	mention := func(what string, names []string) {
		for _, name := range names {
			if _, seen := numbers[name]; !seen {
				numbers[name] = len(numbers)
			}
			write("%s %d %t", what, numbers[name], name == "")
		}
	}
	write("%q %d", f.Name, len(f.Defaults))
	mention("input", f.Inputs)
	for _, n := range f.Nodes {
		write("%q %q %q %d", n.Domain, n.Op, n.Overload, f.Opsets[n.Domain])
		mention("reads", n.Inputs)
		mention("gives", n.Outputs)
		for _, a := range slices.SortedFunc(slices.Values(n.Attributes), func(a, b ir.Attribute) int { return strings.Compare(a.Name, b.Name) }) {
			if write("%q %d %q %x %d %q", a.Name, a.Kind, a.Reference, a.Floats, a.Ints, a.Strings); a.Tensor != nil {
				write("%d %d %x", int(a.Tensor.Type), a.Tensor.Dims, a.Tensor.Data)
			}
		}
	}
	mention("output", f.Outputs)
	return fmt.Sprintf("%.16x", digest.Sum(nil))
}
