// Gomlx is GoMLX's side of race.py, on its pure-Go back end: gomlx MODEL.onnx TEXTS.
// It is given the ids, so its times leave out tokenising.
package main

import (
	"os"
	"slices"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/onnx-gomlx/onnx/parser"

	"github.com/fastforward/fastforward/bench/peers/text/side"
)

func main() {
	_, ids := side.Input(os.Args[2])
	side.Serve(ids[0], ids, load)
}

func load() func([][]int64) [][]float32 {
	file, store := side.Must(parser.ParseFile(os.Args[1])), model.NewStore()
	side.Must(0, file.VariablesToScope(store.RootScope()))
	exec := model.MustNewExec(side.Must(compute.NewWithConfig("go")), store, func(scope *model.Scope, ids, mask, types *graph.Node) *graph.Node {
		return file.CallGraph(scope, ids.Graph(), map[string]*graph.Node{"input_ids": ids, "attention_mask": mask, "token_type_ids": types})[0]
	})
	exec.WithDynamicAxes([]string{"batch", "tokens"}, []string{"batch", "tokens"}, []string{"batch", "tokens"})

	return func(rows [][]int64) (sums [][]float32) {
		length := len(slices.MaxFunc(rows, func(a, b []int64) int { return len(a) - len(b) }))
		padded := func(row []int64) []int64 { return slices.Concat(row, make([]int64, length-len(row))) }
		var ids, mask, types [][]int64
		for _, row := range rows {
			ids, mask, types = append(ids, padded(row)), append(mask, padded(slices.Repeat([]int64{1}, len(row)))), append(types, padded(nil))
		}
		for i, states := range exec.MustCall1(ids, mask, types).Value().([][][]float32) {
			sum := make([]float32, len(states[0]))
			for _, state := range states[:len(rows[i])] {
				for j, x := range state {
					sum[j] += x
				}
			}
			sums = append(sums, sum)
		}
		return sums
	}
}
