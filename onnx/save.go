package onnx

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx/internal/ir"
	"github.com/fastforward/fastforward/onnx/internal/lower"
)

// savedOpset is the first that has Gelu.
const savedOpset = 20

// Save writes a plain stack of layers as one standard ONNX file, which [Load]
// turns into the same stack, bit for bit. Any other network is an error. A file
// already at path is replaced only once the new one is complete.
func Save[T dot.Float](path string, n *forward.Network[T]) error {
	layers, err := n.Layers()
	if err != nil {
		return modelfile.Named(path, err)
	}
	m := stackModel(layers)
	// Checked before encoding, with room for the names and nodes of each layer.
	size := int64(len(layers)) << 10
	for _, t := range m.Initializers {
		size += t.Bytes()
	}
	if size > ir.MaxFileBytes || len(m.Nodes) > ir.MaxNodes {
		return modelfile.Named(path, fmt.Errorf("the network exceeds the limits of an ONNX file, 2 GiB and %d nodes", ir.MaxNodes))
	}
	return modelfile.Named(path, replaceFile(path, m.Encode()))
}

// A writer appends nodes to a model, and names each result after its layer.
type writer struct {
	ir.Model
	elem  ir.Type
	layer string
}

func stackModel[T dot.Float](layers []forward.Layer[T]) *ir.Model {
	w := writer{Model: ir.Model{Opsets: map[string]int64{"": savedOpset}}, elem: lower.ElementType[T]()}
	x := "input"
	w.Inputs = []ir.ValueInfo{{Name: x, Type: w.elem, Dims: []int64{ir.Dynamic, int64(layers[0].In)}}}
	for i, l := range layers {
		w.layer = fmt.Sprintf("layer%d", i)
		inputs := []string{x, store(&w, "weight", l.Weights, int64(l.Out), int64(l.In))}
		if l.Bias != nil {
			inputs = append(inputs, store(&w, "bias", l.Bias, int64(l.Out)))
		}
		x = w.node("Gemm", inputs, ir.Int("transB", 1))
		w.activation(l.Activation, x)
		x = w.last().Outputs[0]
	}
	w.last().Outputs[0] = "output"
	w.Outputs = []ir.ValueInfo{{Name: "output", Type: w.elem, Dims: []int64{ir.Dynamic, int64(layers[len(layers)-1].Out)}}}
	return &w.Model
}

func store[T dot.Float](w *writer, name string, values []T, dims ...int64) string {
	t := ir.Tensor{Name: w.layer + "." + name, Type: w.elem, Dims: dims, Data: make([]byte, 0, len(values)*w.elem.Size())}
	for _, v := range values {
		t.Data = w.elem.AppendFloat(t.Data, float64(v))
	}
	w.Initializers = append(w.Initializers, t)
	return t.Name
}

func (w *writer) node(op string, inputs []string, attributes ...ir.Attribute) string {
	name := w.layer + "." + op
	w.Nodes = append(w.Nodes, ir.Node{Name: name, Op: op, Inputs: inputs, Outputs: []string{name}, Attributes: attributes})
	return name
}

func (w *writer) last() *ir.Node { return &w.Nodes[len(w.Nodes)-1] }

// activationOps are the activations that are one operator, by name. Their
// parameters, if any, are its attributes alpha and beta.
var activationOps = map[string]string{
	"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "leaky_relu": "LeakyRelu", "elu": "Elu", "selu": "Selu",
	"gelu": "Gelu", "softplus": "Softplus", "mish": "Mish", "softsign": "Softsign",
	"hard_sigmoid": "HardSigmoid", "hard_swish": "HardSwish", "softmax": "Softmax", "log_softmax": "LogSoftmax",
	"exp": "Exp", "log": "Log", "sqrt": "Sqrt", "abs": "Abs", "neg": "Neg", "erf": "Erf",
}

func (w *writer) activation(f forward.Activation, x string) {
	parameters := f.Parameters()
	switch f.Name() {
	case "identity":
	case "step":
		w.step("GreaterOrEqual", x)
	case "strict_step":
		w.step("Greater", x)
	case "silu":
		w.node("Mul", []string{x, w.node("Sigmoid", []string{x})})
	case "gelu_tanh":
		w.node("Gelu", []string{x}, ir.Text("approximate", "tanh"))
	case "clip":
		w.node("Clip", []string{x, store(w, "min", parameters[:1]), store(w, "max", parameters[1:])})
	default:
		var attributes []ir.Attribute
		for i, p := range parameters {
			attributes = append(attributes, ir.Float([]string{"alpha", "beta"}[i], p))
		}
		w.node(activationOps[f.Name()], []string{x}, attributes...)
	}
}

// step passes x on where it is NaN, which a comparison alone would turn into 0.
func (w *writer) step(comparison, x string) {
	above := w.node(comparison, []string{x, store(w, "zero", []float32{0})})
	level := w.node("Cast", []string{above}, ir.Int("to", int64(w.elem)))
	w.node("Where", []string{w.node("Equal", []string{x, x}), level, x})
}

// replaceFile writes beside path and renames, so that a failure loses nothing.
func replaceFile(path string, data []byte) error {
	mode := os.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
		mode = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return errors.Unwrap(err) // The temporary name would only puzzle.
	}
	_, err = f.Write(data)
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}
