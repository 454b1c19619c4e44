package main

import (
	"encoding/csv"
	"errors"
	"strconv"
	"strings"
)

// A catalogue has one slice for each property of a film, as RunFields takes them.
type catalogue struct {
	ids     []int64
	genres  []string
	ratings []float32
}

func readCatalogue(table string) (films catalogue, err error) {
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	if err != nil {
		return films, err
	}
	for _, row := range rows[1:] {
		id, idErr := strconv.ParseInt(row[0], 10, 64)
		rating, ratingErr := strconv.ParseFloat(row[2], 32)
		if err := errors.Join(idErr, ratingErr); err != nil {
			return films, err
		}
		films.ids = append(films.ids, id)
		films.genres = append(films.genres, row[1])
		films.ratings = append(films.ratings, float32(rating))
	}
	return films, nil
}
