package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"

	"github.com/fastforward/fastforward/onnx"
)

const maxBodySize = 1 << 20

type request struct {
	// Pointers, because encoding/json would turn a null into a zero.
	Rows [][]*float32 `json:"rows"`
}

type response struct {
	Classes     []string     `json:"classes"`
	Predictions []prediction `json:"predictions"`
}

type prediction struct {
	Label         string    `json:"label"`
	Probabilities []float32 `json:"probabilities"`
}

// newHandler serves POST /predict. All requests use the one model at once: it
// needs no lock and no pool.
func newHandler(model *onnx.Model[float32]) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /predict", func(w http.ResponseWriter, r *http.Request) {
		in, err := readRows(http.MaxBytesReader(w, r.Body, maxBodySize), model.Inputs())
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		predictions, err := predict(model, in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(response{model.Classes, predictions}); err != nil {
			log.Print(err)
		}
	})
	return mux
}

// readRows returns the rows of a request one after the other, as Run takes them.
func readRows(body io.Reader, width int) ([]float32, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	var req request
	if err := json.Unmarshal(data, &req); err != nil {
		return nil, err
	}
	if len(req.Rows) == 0 {
		return nil, errors.New(`the request has no "rows"`)
	}
	var in []float32
	for i, row := range req.Rows {
		if len(row) != width || slices.Contains(row, nil) {
			return nil, fmt.Errorf("row %d must be %d numbers", i+1, width)
		}
		for _, x := range row {
			in = append(in, *x)
		}
	}
	return in, nil
}

func predict(model *onnx.Model[float32], in []float32) ([]prediction, error) {
	out := make([]float32, len(in)/model.Inputs()*model.Outputs())
	if err := model.Run(out, in); err != nil {
		return nil, err
	}
	var predictions []prediction
	for row := range slices.Chunk(out, model.Outputs()) {
		// Huge inputs overflow into NaN, and such a row has no label.
		label := model.Label(row)
		if label == "" {
			return nil, fmt.Errorf("row %d is out of the model's range", len(predictions)+1)
		}
		predictions = append(predictions, prediction{label, row})
	}
	return predictions, nil
}
