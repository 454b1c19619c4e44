// Ours is fastforward's side of race.py: ours FOLDER TEXTS THREADS ARITHMETIC.
package main

import (
	"context"
	"os"
	"strconv"

	"github.com/fastforward/fastforward/bench/peers/text/side"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/text"
)

func main() {
	texts, _ := side.Input(os.Args[2])
	side.Serve("How long does it take to boil an egg?", texts, load)
}

func load() func([]string) [][]float32 {
	threads := side.Must(strconv.Atoi(os.Args[3]))
	quantization := map[string]forward.Quantization{"int16": forward.Int16, "int8": forward.Int8}[os.Args[4]]
	model := side.Must(text.Load(os.Args[1], text.WithNetwork(forward.WithThreads(threads), forward.WithQuantization(quantization))))
	return func(texts []string) (vectors [][]float32) {
		for _, e := range side.Must(model.Embed(context.Background(), texts)) {
			vectors = append(vectors, e.Vector)
		}
		return vectors
	}
}
