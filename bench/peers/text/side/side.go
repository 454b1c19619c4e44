// Package side is how a Go program takes part in race.py. It is a module of
// its own, so that GoMLX's side, which needs a newer Go, inherits no dependencies.
package side

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"slices"
	"strconv"
	"time"
)

// Must ends the program on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// Input reads the texts of the race, and their token ids.
func Input(file string) (texts []string, ids [][]int64) {
	var input struct {
		Texts []string
		IDs   [][]int64
	}
	Must(0, json.Unmarshal(Must(os.ReadFile(file)), &input))
	return input.Texts, input.IDs
}

// Serve prints the time to load and to embed the first query. Then, for each
// batch size that it reads, it prints the time to embed all rows, and their vectors.
func Serve[Row any](first Row, rows []Row, load func() (embed func([]Row) [][]float32)) {
	start := time.Now()
	embed := load()
	answer := func(rows []Row, batch int) {
		var vectors [][]float32
		for some := range slices.Chunk(rows, batch) {
			vectors = append(vectors, embed(some)...)
		}
		Must(0, json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": time.Since(start).Seconds(), "vectors": vectors}))
	}
	answer([]Row{first}, 1)
	for batches := bufio.NewScanner(os.Stdin); batches.Scan(); {
		start = time.Now()
		answer(rows, Must(strconv.Atoi(batches.Text())))
	}
}
