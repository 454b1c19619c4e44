package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fastforward/fastforward/onnx"
)

func irisHandler(t *testing.T) http.Handler {
	model, err := onnx.LoadBytes[float32](modelFile)
	if err != nil {
		t.Fatal(err)
	}
	return newHandler(model)
}

func post(handler http.Handler, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/predict", strings.NewReader(body)))
	return reply
}

func TestConcurrentRequests(t *testing.T) {
	handler := irisHandler(t)
	var requests sync.WaitGroup
	for range 16 {
		requests.Go(func() {
			// The first flower of each species in Fisher's table.
			reply := post(handler, `{"rows": [[5.1, 3.5, 1.4, 0.2], [7.0, 3.2, 4.7, 1.4], [6.3, 3.3, 6.0, 2.5]]}`)
			var got struct {
				Classes     []string
				Predictions []prediction
			}
			if err := json.Unmarshal(reply.Body.Bytes(), &got); err != nil {
				t.Errorf("%v in %q", err, reply.Body)
			}
			var labels []string
			for _, p := range got.Predictions {
				labels = append(labels, p.Label)
			}
			if want := []string{"setosa", "versicolor", "virginica"}; !slices.Equal(labels, want) || !slices.Equal(got.Classes, want) {
				t.Errorf("got %s", reply.Body)
			}
		})
	}
	requests.Wait()
}

func TestBadRequests(t *testing.T) {
	handler := irisHandler(t)
	for body, want := range map[string]int{
		`{"rows": [[1, 2, 3], [1, 2, 3, 4, 5]]}`:    http.StatusBadRequest,
		`{"rows": [[1, 2, null, 4]]}`:               http.StatusBadRequest,
		`{"rows": [[1, 2, 3, 4]]} {}`:               http.StatusBadRequest,
		`{"rows": []}`:                              http.StatusBadRequest,
		`{"rows": [[1, 2, 3, 4], [1, 2, null, 4]]}`: http.StatusBadRequest,
		`{"rows": [[1, 2, 3, 4]`:                    http.StatusBadRequest,
		`{"rows": [` + strings.Repeat("[1,2,3,4],"+strings.Repeat(" ", 1014), 1024): http.StatusRequestEntityTooLarge,
		`{}`:                                   http.StatusBadRequest,
		`{"rows": [[3e38, 3e38, 3e38, 3e38]]}`: http.StatusUnprocessableEntity,
		strings.Repeat(" ", maxBodySize+1):     http.StatusRequestEntityTooLarge,
	} {
		if reply := post(handler, body); reply.Code != want {
			t.Errorf("%.50s: got %d %q, want %d", body, reply.Code, reply.Body, want)
		}
	}
}
