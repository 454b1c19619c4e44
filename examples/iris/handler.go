package main

import (
	"bufio"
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

var errOutOfRange = errors.New("out of the model's range")

type prediction struct {
	Label         string    `json:"label"`
	Probabilities []float32 `json:"probabilities"`
}

// newHandler serves POST /predict. All requests use the one model at once: it
// needs no lock and no pool.
//
// A body of 1 MiB can hold 100,000 rows, whose reply has 8 MB. Both are
// streamed, so that a request holds only its probabilities in memory.
func newHandler(model *onnx.Model[float32]) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /predict", func(w http.ResponseWriter, r *http.Request) {
		probabilities, err := predict(model, http.MaxBytesReader(w, r.Body, maxBodySize))
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := writeReply(w, model, probabilities); err != nil {
			log.Print(err)
		}
	})
	return mux
}

func statusOf(err error) int {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if errors.Is(err, errOutOfRange) {
		return http.StatusUnprocessableEntity
	}
	return http.StatusBadRequest
}

// predict returns the outputs for a request's rows, one row after the other.
// A model this small is quick even on single rows. Give a large one batches.
func predict(model *onnx.Model[float32], body io.Reader) (probabilities []float32, err error) {
	out := make([]float32, model.Outputs())
	err = readRows(body, model.Inputs(), func(row []float32) error {
		if err := model.Run(out, row); err != nil {
			return err
		}
		// Huge inputs overflow into NaN, and such a row has no label.
		if model.Label(out) == "" {
			return errOutOfRange
		}
		probabilities = append(probabilities, out...)
		return nil
	})
	return probabilities, err
}

// writeReply writes {"classes": […], "predictions": […]}.
func writeReply(w io.Writer, model *onnx.Model[float32], probabilities []float32) error {
	classes, err := json.Marshal(model.Classes)
	if err != nil {
		return err
	}
	// A bufio.Writer remembers a failure, which Encode and Flush then return.
	reply := bufio.NewWriter(w)
	encoder := json.NewEncoder(reply)
	before := fmt.Sprintf(`{"classes":%s,"predictions":[`, classes)
	for row := range slices.Chunk(probabilities, model.Outputs()) {
		_, _ = reply.WriteString(before)
		if err := encoder.Encode(prediction{model.Label(row), row}); err != nil {
			return err
		}
		before = ","
	}
	_, _ = reply.WriteString("]}\n")
	return reply.Flush()
}
