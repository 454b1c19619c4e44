package export_test

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// smallFiles returns a few files for each kind of node, and the smaller ones of format 2.
func smallFiles(t testing.TB) (files [][]byte) {
	for kind := range graph.Kinds {
		for seed := range *editSeeds {
			s := newSequenceSampler[float32](seed*100 + int(kind))
			if kind.IsAlongAxis() {
				s.outputAlong(s.addAlong(kind))
			} else {
				s.output(s.add(kind))
			}
			files = append(files, save(t, compile(t, s.finish(t))))
		}
	}
	s := newSequenceSampler[float32](1)
	s.output(s.Window(s.on(onSteps, graph.Float), graph.Sliding{Size: 3, Stride: 1, Dilation: 2, Before: 2, After: 2}))
	for range 4 {
		s.output(s.dense(true))
	}
	return append(files, save(t, compile(t, s.finish(t))),
		storedFile(t, "v2/classes.float32.onnx"), storedFile(t, "v2/winners.float32.onnx"), storedFile(t, "v2/awkward_fields.float32.onnx"))
}

var editSeeds = flag.Int("seeds", 1, "how many files of each kind to edit")

// eachEdit changes one thing of m at a time, and calls check before it puts that back.
func eachEdit(m *ir.Model, check func(what string)) {
	for _, t := range m.Initializers {
		for i := 0; t.Type == ir.Int64 && i < min(int(t.Elements()), 6); i++ {
			old := t.Type.Int(t.Data, i)
			for _, v := range []int64{old - 1, old + 1, old * 2, -old, 1 << 40, old} {
				if copy(t.Data[8*i:], t.Type.AppendInt(nil, v)); v != old {
					check(fmt.Sprint(t.Name, "[", i, "] = ", v))
				}
			}
		}
	}
	eachEditOfNodes(m, m.Nodes, check)
	notes := m.Metadata[metadataKey]
	for _, at := range regexp.MustCompile(`:\[?\d+|,\d+`).FindAllStringIndex(notes, -1) {
		start := at[0] + strings.IndexAny(notes[at[0]:], "0123456789")
		for _, number := range []string{"-1", "0", "1", "2", "3", "67108864", "9223372036854775807"} {
			m.Metadata[metadataKey] = notes[:start] + number + notes[at[1]:]
			check(notes[max(start-30, 0):start] + number)
		}
	}
	m.Metadata[metadataKey] = notes
}

// eachEditOfNodes lets each node read other tensors, and changes its lists.
func eachEditOfNodes(m *ir.Model, nodes []ir.Node, check func(what string)) {
	for i, n := range nodes {
		others := []string{m.Inputs[0].Name}
		for _, earlier := range nodes[max(i-4, 0) : i+1] {
			others = append(others, earlier.Inputs...)
		}
		for j, old := range n.Inputs {
			for _, other := range append(others, old) {
				if n.Inputs[j] = other; other != old {
					check(fmt.Sprint(n.Outputs, " reads ", n.Inputs))
				}
			}
		}
		for _, a := range n.Attributes {
			if a.Graph != nil {
				eachEditOfNodes(m, a.Graph.Nodes, check)
			}
			for j := range a.Ints {
				a.Ints[j] ^= 1
				check(fmt.Sprint(n.Outputs, " has ", a.Name, a.Ints))
				a.Ints[j] ^= 1
			}
		}
	}
}

// checkEdited demands that whatever is still restored computes what the lowering makes of the operators.
// It reports whether it could compare the two.
func checkEdited(t *testing.T, m *ir.Model) bool {
	if g := restore[float32](m); g == nil {
		return false
	}
	restored, err := onnx.LoadBytes[float32](m.Encode())
	if err != nil {
		return false
	}
	inputs, got, err := runAt(restored.Network, 7, [rows]int{3, 2, 2, 5, 4})
	if err != nil {
		return false
	}
	lowered, err := onnx.LoadBytes[float32](withoutMetadata(t, m.Encode()))
	if _, unsupported := errors.AsType[*onnx.UnsupportedError](err); unsupported {
		return false
	}
	must(t, err)
	same, want, err := runAt(lowered.Network, 7, [rows]int{3, 2, 2, 5, 4})
	if !reflect.DeepEqual(unnamed(inputs), unnamed(same)) {
		return false // The metadata has narrowed the rows.
	}
	must(t, err)
	compare(t, unnamed(got), unnamed(want), 1e-3)
	return true
}

func TestEveryEdit(t *testing.T) {
	if testing.Short() {
		t.Skip("it restores thousands of files")
	}
	compared := 0
	for i, file := range smallFiles(t) {
		m := decode(t, file)
		eachEdit(m, func(what string) {
			if restore[float32](m) == nil {
				return
			}
			t.Run(fmt.Sprint(i, " ", what), func(t *testing.T) {
				if checkEdited(t, m) {
					compared++
				}
			})
		})
	}
	if t.Log(compared, "edits were compared"); compared == 0 {
		t.Error("no edited file was restored")
	}
}

// FuzzRestore looks for panics. A network may refuse what is restored, as it does a weight that is NaN.
func FuzzRestore(f *testing.F) {
	for _, file := range smallFiles(f) {
		f.Add(file)
	}
	f.Fuzz(func(_ *testing.T, file []byte) { _, _ = onnx.LoadBytes[float32](file) })
}
