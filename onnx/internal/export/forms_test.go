package export

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

var update = flag.Bool("update", false, "add today's spellings to forms.txt")

func keysOf[T dot.Float]() map[string]string {
	keys := map[string]string{}
	for name, f := range allForms[T]() {
		if function := compile(f.definition, ir.FloatType[T]()); isPlain(function) {
			keys[name] = operatorKey(&function.Nodes[0], function.Opsets)
		} else {
			keys[name] = functionKey(function)
		}
	}
	return keys
}

// If this fails after a form was added or respelled, run it with -update.
func TestEveryFormIsKnown(t *testing.T) {
	narrow, wide, lines := keysOf[float32](), keysOf[float64](), knownForms
	for _, name := range slices.Sorted(maps.Keys(narrow)) {
		knows32, knows64 := formNames()[formKey{ir.Float32, narrow[name]}] == name, formNames()[formKey{ir.Float64, wide[name]}] == name
		if !knows32 && !knows64 && narrow[name] == wide[name] {
			lines += fmt.Sprintln("32,64", name, narrow[name])
			continue
		}
		if !knows32 {
			lines += fmt.Sprintln("32", name, narrow[name])
		}
		if !knows64 {
			lines += fmt.Sprintln("64", name, wide[name])
		}
	}
	switch {
	case lines == knownForms:
	case !*update:
		t.Errorf("forms.txt lacks:\n%s", lines[len(knownForms):])
	case os.WriteFile("forms.txt", []byte(lines), 0o666) != nil:
		t.Error("forms.txt cannot be written")
	}
}

func TestEachKeyHasOneMeaning(t *testing.T) {
	forms := allForms[float32]()
	for line := range strings.Lines(knownForms) {
		words := strings.SplitN(strings.TrimSpace(line), " ", 3)
		for float, word := range floatWords {
			if name := formNames()[formKey{float, words[2]}]; strings.Contains(words[0], word) && (name != words[1] || forms[name].read == nil) {
				t.Errorf("%q is read as %q, or not at all", line, name)
			}
		}
	}
}
