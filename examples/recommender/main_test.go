package main

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

func scoresFor(t *testing.T, user int64) ([]float32, catalogue, error) {
	t.Helper()
	model, modelErr := onnx.LoadBytes[float32](modelFile)
	films, filmsErr := readCatalogue(filmsFile)
	if err := errors.Join(modelErr, filmsErr); err != nil {
		t.Fatal(err)
	}
	scores := make([]float32, len(films.ids))
	return scores, films, score(scores, model.Network, user, films)
}

func TestAgreesWithPyTorch(t *testing.T) {
	scores, _, err := scoresFor(t, 7)
	table, readErr := os.ReadFile("expected.csv")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	expected := strings.Fields(string(table))[1:]
	for i, got := range scores {
		if want, err := strconv.ParseFloat(expected[i], 32); err != nil || !(math.Abs(float64(got)-want) <= 1e-5) {
			t.Fatalf("film %d scores %v, want %v, %v", i, got, want, err)
		}
	}
}

func TestUsersGetTheirFavouriteGenre(t *testing.T) {
	for user, want := range map[int64]string{0: "comedy", 7: "fantasy", 99: "western"} {
		scores, films, err := scoresFor(t, user)
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range best(scores, 5) {
			if films.genres[i] != want {
				t.Errorf("user %d gets a %s, want %s", user, films.genres[i], want)
			}
		}
	}
}

func TestUnknownUser(t *testing.T) {
	_, _, err := scoresFor(t, 100)
	if fault, ok := errors.AsType[*forward.RowError](err); !ok || fault.Field != "user" || fault.Value != "100" {
		t.Errorf("got %v", err)
	}
	if _, _, err := scoresFor(t, -1); err == nil {
		t.Error("user -1 got scores")
	}
}
