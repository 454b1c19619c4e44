package onnx_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

func ExampleLoad() {
	model, err := onnx.Load[float32]("../testdata/models/sklearn_string_labels/model.onnx")
	if err != nil {
		log.Fatal(err)
	}
	flower := []float32{5.1, 3.5, 1.4, 0.2}
	probabilities := make([]float32, model.Outputs())
	if err := model.Run(probabilities, flower); err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Label(probabilities), "of", model.Classes)
	// Output: setosa of [setosa versicolor virginica]
}

func ExampleLoadFS() {
	files := os.DirFS("../testdata/models") // or an embed.FS
	model, err := onnx.LoadFS[float32](files, "graph_policy/model.onnx")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range model.OutputFields {
		fmt.Printf("%s is row[%d:%d]\n", f.Name, f.Offset, f.Offset+f.Width)
	}
	// Output:
	// action is row[0:4]
	// value is row[4:5]
}

func ExampleInspect() {
	info, err := onnx.Inspect("../testdata/models/sklearn_double/model.onnx")
	if err != nil {
		log.Fatal(err)
	}
	input := info.InputFields[0]
	fmt.Println(info.Precision, input.Name, input.Width, info.Classes)
	// Output: float64 X 13 [0 1 2]
}

func ExampleSave() {
	and, err := forward.New([]forward.Layer[float32]{
		{In: 2, Out: 1, Weights: []float32{1, 1}, Bias: []float32{-2}, Activation: forward.Step},
	})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	path := filepath.Join(dir, "and.onnx")
	if err := onnx.Save(path, and); err != nil {
		log.Fatal(err)
	}
	model, err := onnx.Load[float32](path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Layers())
	// Output: [{2 1 [1 1] [-2] step}] <nil>
}
