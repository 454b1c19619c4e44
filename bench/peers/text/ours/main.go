// Ours is fastforward's side of race.py: ours FOLDER TEXTS THREADS ARITHMETIC.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	var input struct{ Texts []string }
	must(0, json.Unmarshal(must(os.ReadFile(os.Args[2])), &input))
	quantization := map[string]forward.Quantization{"int16": forward.Int16, "int8": forward.Int8}[os.Args[4]]

	start := time.Now()
	model := must(text.Load(os.Args[1], text.WithNetwork(forward.WithThreads(must(strconv.Atoi(os.Args[3]))), forward.WithQuantization(quantization))))
	answer := func(texts []string, batch int) {
		var vectors [][]float32
		for some := range slices.Chunk(texts, batch) {
			for _, e := range must(model.Embed(context.Background(), some)) {
				vectors = append(vectors, e.Vector)
			}
		}
		must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": time.Since(start).Seconds(), "vectors": vectors}))
	}
	answer([]string{"How long does it take to boil an egg?"}, 1)
	for batches := bufio.NewScanner(os.Stdin); batches.Scan(); {
		start = time.Now()
		answer(input.Texts, must(strconv.Atoi(batches.Text())))
	}
}
