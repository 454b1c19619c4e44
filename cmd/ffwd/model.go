package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/onnx"
	"github.com/fastforward/fastforward/safetensors"
)

// A modelSource is a model file of either format, ready to load.
type modelSource struct {
	path      string
	precision onnx.Precision
	isOpen    bool                      // some input has an open axis
	stack     *safetensors.Architecture // nil for ONNX

	outputs      []string // none for all
	lengths      []inputLength
	quantization forward.Quantization
}

// open finds out the format and the precision of the model at path.
func (f modelFlags) open(path string) (modelSource, error) {
	s := modelSource{path: path, outputs: f.Select, lengths: f.Length, quantization: f.quantization()}
	switch _, err := os.Stat(path); {
	case err == nil && f.textFlags != (textFlags{}):
		return s, errNeedsFolder
	case errors.Is(err, os.ErrNotExist) && extension(path) != ".onnx" && extension(path) != ".safetensors":
		return s, fmt.Errorf(`there is no file or folder %s; for a model on Hugging Face, give the folder that "ffwd pull" prints`, path)
	}
	if isSafetensors(path) {
		info, err := safetensors.Inspect(path)
		s.precision, s.stack = info.Precision, &safetensors.Architecture{Activations: f.Activations, Layers: f.Layers}
		return s, err
	}
	info, err := onnx.Inspect(path, s.selection()...)
	if err == nil && len(f.Activations)+len(f.Layers) > 0 {
		err = cli.Usagef("--activations and --layers are for safetensors: an ONNX file states its own")
	}
	s.precision = info.Precision
	_, s.isOpen = firstOpen(info.InputFields)
	return s, adviseSelection(err)
}

// open is for a command that takes the whole model as it is.
func (f stackFlags) open(path string) (modelSource, error) {
	return modelFlags{stackFlags: f}.open(path)
}

func (s modelSource) selection() (opts []forward.Option) {
	if len(s.outputs) > 0 {
		opts = append(opts, forward.WithOutputs(s.outputs...))
	}
	for _, l := range s.lengths {
		opts = append(opts, forward.WithLength(l.input, l.steps))
	}
	return opts
}

// adviseSelection names the flag that gets round an output which cannot be computed.
func adviseSelection(err error) error {
	if refusal, ok := errors.AsType[*onnx.UnsupportedError](err); ok && len(refusal.Selectable) > 0 {
		return fmt.Errorf("%w; name them with --select", err)
	}
	return err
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
// Quantised layers need float32, and have less precision anyway.
func (s modelSource) isFloat64() bool { return s.precision == onnx.Float64 && s.quantization == 0 }

// load applies opts after those that the flags ask for.
func load[T dot.Float](s modelSource, opts ...forward.Option) (*forward.Network[T], error) {
	opts = slices.Concat(s.selection(), []forward.Option{forward.WithQuantization(s.quantization)}, opts)
	runtime.GC() // An earlier reading of a large file would else stay in memory beside this one.
	if s.stack == nil {
		model, err := onnx.Load[T](s.path, opts...)
		if err != nil {
			return nil, adviseSelection(err)
		}
		return model.Network, nil
	}
	network, err := safetensors.Load[T](s.path, *s.stack, opts...)
	switch {
	case errors.Is(err, safetensors.ErrActivations):
		return nil, cli.Usagef("%w; list them with --activations, using identity for none", err)
	case errors.Is(err, safetensors.ErrOrder):
		return nil, fmt.Errorf("%w; name the order with --layers", err)
	}
	return network, err
}
