// Iris is an HTTP service that embeds a model and shares it across requests.
//
//	go run ./examples/iris
//	curl -d '{"rows": [[5.1, 3.5, 1.4, 0.2]]}' http://127.0.0.1:8080/predict
package main

import (
	_ "embed"
	"flag"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/fastforward/fastforward/onnx"
)

//go:embed model.onnx
var modelFile []byte

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the `address` to listen on")
	flag.Parse()

	model, err := onnx.LoadBytes[float32](modelFile)
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving http://%s/predict on the %v path", listener.Addr(), model.Path())
	server := http.Server{
		Handler:      newHandler(model),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 20 * time.Second,
		IdleTimeout:  time.Minute,
	}
	log.Fatal(server.Serve(listener))
}
