// Gomlx is GoMLX's side of race.py, on its pure-Go back end: gomlx MODEL.onnx TEXTS.
// It is given the ids, so its times leave out tokenising.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute/gobackend"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/onnx-gomlx/onnx/parser"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	var input struct{ IDs [][]int64 }
	must(0, json.Unmarshal(must(os.ReadFile(os.Args[2])), &input))

	start := time.Now()
	file, store := must(parser.ParseFile(os.Args[1])), model.NewStore()
	must(0, file.VariablesToScope(store.RootScope()))
	exec := model.MustNewExec(must(compute.NewWithConfig("go")), store, func(scope *model.Scope, ids, mask, types *graph.Node) *graph.Node {
		return file.CallGraph(scope, ids.Graph(), map[string]*graph.Node{"input_ids": ids, "attention_mask": mask, "token_type_ids": types})[0]
	})
	exec.WithDynamicAxes([]string{"batch", "tokens"}, []string{"batch", "tokens"}, []string{"batch", "tokens"})

	answer := func(rows [][]int64, batch int) {
		var sums [][]float32
		for some := range slices.Chunk(rows, batch) {
			length := len(slices.MaxFunc(some, func(a, b []int64) int { return len(a) - len(b) }))
			padded := func(row []int64) []int64 { return slices.Concat(row, make([]int64, length-len(row))) }
			var ids, mask, types [][]int64
			for _, row := range some {
				ids, mask, types = append(ids, padded(row)), append(mask, padded(slices.Repeat([]int64{1}, len(row)))), append(types, padded(nil))
			}
			for i, states := range exec.MustCall1(ids, mask, types).Value().([][][]float32) {
				sum := make([]float32, len(states[0]))
				for _, state := range states[:len(some[i])] {
					for j, x := range state {
						sum[j] += x
					}
				}
				sums = append(sums, sum)
			}
		}
		must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": time.Since(start).Seconds(), "vectors": sums}))
	}
	answer(input.IDs[:1], 1)
	for batches := bufio.NewScanner(os.Stdin); batches.Scan(); {
		start = time.Now()
		answer(input.IDs, must(strconv.Atoi(batches.Text())))
	}
}
