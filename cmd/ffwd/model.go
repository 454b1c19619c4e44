package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/safetensors"
)

// modelFlags say what a safetensors file leaves out.
type modelFlags struct {
	Activations activationList `group:"Safetensors" placeholder:"NAME,..." help:"One activation per layer, such as relu,leaky_relu(0.1),identity."`
	Layers      []string       `group:"Safetensors" placeholder:"NAME" help:"The layers in the order they run, where names and widths do not tell."`
}

type activationList []forward.Activation

// activationEntry keeps the comma of "clip(0,6)" within one entry.
var activationEntry = regexp.MustCompile(`([^,(]*(?:\([^)]*\))?[^,]*),`)

func (l *activationList) UnmarshalText(text []byte) error {
	for _, entry := range activationEntry.FindAllStringSubmatch(string(text)+",", -1) {
		activation, err := forward.ParseActivation(entry[1])
		if err != nil {
			return err
		}
		*l = append(*l, activation)
	}
	return nil
}

// A modelSource is a model file of either format, ready to load.
type modelSource struct {
	path      string
	precision onnx.Precision
	stack     *safetensors.Architecture // nil for ONNX
}

// open finds out the format and the precision of the model at path.
func (f modelFlags) open(path string) (modelSource, error) {
	if isSafetensors(path) {
		info, err := safetensors.Inspect(path)
		return modelSource{path, info.Precision, &safetensors.Architecture{Activations: f.Activations, Layers: f.Layers}}, err
	}
	info, err := onnx.Inspect(path)
	if err == nil && len(f.Activations)+len(f.Layers) > 0 {
		err = usageError{errors.New("--activations and --layers are for safetensors: an ONNX file states its own")}
	}
	return modelSource{path: path, precision: info.Precision}, err
}

// isSafetensors leaves it to the loaders to report a file that cannot be read.
func isSafetensors(path string) bool {
	if extension(path) == ".safetensors" {
		return true
	}
	file, err := modelfile.Open(modelfile.Host{}, path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, err := io.ReadAll(io.LimitReader(file, 16))
	return err == nil && modelfile.IsSafetensors(head)
}

// isFloat64 reports whether to load the model as float64 rather than float32.
func (s modelSource) isFloat64() bool { return s.precision == onnx.Float64 }

// load gives a safetensors file the form of an ONNX model with one input and
// one output, so that the commands need not tell them apart.
func load[T dot.Float](s modelSource, opts ...forward.Option) (*onnx.Model[T], error) {
	if s.stack == nil {
		return onnx.Load[T](s.path, opts...)
	}
	network, err := safetensors.Load[T](s.path, *s.stack, opts...)
	switch {
	case errors.Is(err, safetensors.ErrActivations):
		return nil, usageError{fmt.Errorf("%w; list them with --activations, using identity for none", err)}
	case errors.Is(err, safetensors.ErrOrder):
		return nil, fmt.Errorf("%w; name the order with --layers", err)
	case err != nil:
		return nil, err
	}
	return &onnx.Model[T]{Network: network, Info: onnx.Info{
		Precision:    s.precision,
		InputFields:  []onnx.Field{{Name: "input", Width: network.Inputs()}},
		OutputFields: []onnx.Field{{Name: "output", Width: network.Outputs()}},
	}}, nil
}

// columnNames gives a name to each value in a row of fields. Exporters number
// the fields that have no name, and those get the prefix so as not to look like data.
func columnNames(prefix string, fields []onnx.Field) []string {
	var names []string
	for _, field := range fields {
		name := printable(field.Name)
		if !strings.ContainsFunc(name, unicode.IsLetter) {
			name = prefix + name
		}
		if field.Width == 1 {
			names = append(names, name)
			continue
		}
		for i := range field.Width {
			names = append(names, fmt.Sprintf("%s_%d", name, i))
		}
	}
	return names
}

func inputNames(info onnx.Info) []string { return columnNames("input_", info.InputFields) }

// outputNames are the classes of a classifier, and else those of the outputs.
func outputNames(info onnx.Info) []string {
	names := columnNames("output_", info.OutputFields)
	if len(info.Classes) == len(names) {
		for i, class := range info.Classes {
			names[i] = printable(class)
		}
	}
	return names
}
