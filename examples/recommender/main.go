// Recommender scores one user against every film in a catalogue, and prints the best.
//
//	go run ./examples/recommender -user 7
package main

import (
	"cmp"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

//go:embed model.onnx
var modelFile []byte

//go:embed films.csv
var filmsFile string

func main() {
	user := flag.Int64("user", 7, "the user's `id`, from 0 to 99")
	flag.Parse()
	log.SetFlags(0)

	model, err := onnx.LoadBytes[float32](modelFile)
	if err != nil {
		log.Fatal(err)
	}
	films, err := readCatalogue(filmsFile)
	if err != nil {
		log.Fatal(err)
	}
	scores := make([]float32, len(films.ids))
	if err := score(scores, model.Network, *user, films); err != nil {
		log.Fatal(err)
	}
	for _, i := range best(scores, 5) {
		fmt.Printf("film %3d  %-8s  rated %.1f  score %.3f\n", films.ids[i], films.genres[i], films.ratings[i], scores[i])
	}
}

// score fills in the chance that the user likes each film. The user is given
// once, so the layers that depend on the user alone run once. Nothing is copied
// into rows, and nothing is allocated.
func score(scores []float32, model *forward.Network[float32], user int64, films catalogue) error {
	// As in ONNX, the model would count a negative id from the end of its table.
	if user < 0 {
		return fmt.Errorf("there is no user %d", user)
	}
	return model.RunFields(
		[]forward.Data{forward.Floats("score", scores)},
		[]forward.Data{forward.Ints("user", []int64{user}), forward.Ints("film", films.ids), forward.Floats("rating", films.ratings)},
	)
}

// best returns the positions of the highest scores, from the highest down.
func best(scores []float32, count int) []int {
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order[:min(count, len(order))]
}
