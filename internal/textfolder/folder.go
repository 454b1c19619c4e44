// Package textfolder reads what the folder of a text model says about it: the
// settings of transformers and of sentence-transformers. It opens no weights,
// and asks for no file that the model does not need, which "ffwd pull" relies on.
package textfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/fastforward/fastforward/forward"
)

// A Task is what a model's last layers are for.
type Task string

// The tasks.
const (
	Embedding      Task = "embedding"
	Classification Task = "classification"
	Tagging        Task = "tagging"
)

// A Folder describes a model.
type Folder struct {
	Config
	Task   Task
	Labels []string

	// Root is the folder of config.json, the tokenizer and the weights: "." in all but old models.
	Root string
	// Weights is the path of the network's file. Unless it is ONNX, Config describes the network.
	Weights string
	ONNX    bool

	MaxLength int // or 0
	Lowercase bool
	Prompt    string
	Prompts   map[string]string

	Pooling    []string // sentence-transformers' names; the results lie side by side
	SkipPrompt bool     // the pooling leaves the prompt's tokens out
	Modules    []Module // after the pooling

	RankActivation forward.Activation
}

// Describe reads a folder's settings. It leaves the network's file to [Folder.FindWeights].
func Describe(fsys fs.FS) (*Folder, error) {
	f := &Folder{Task: Embedding, Root: "."}
	if err := f.readModules(fsys); err != nil {
		return nil, err
	}
	if err := f.readConfig(fsys); err != nil {
		return nil, err
	}
	return f, f.readSentenceSettings(fsys)
}

// FindWeights prefers model.safetensors, if the architecture is one that we can build, to an ONNX file.
func (f *Folder) FindWeights(fsys fs.FS) error {
	names := []string{"model.safetensors", "model.onnx", "onnx/model.onnx"}
	obstacle := f.checkBuildable()
	if obstacle != nil {
		names = names[1:]
	}
	for _, name := range names {
		f.Weights, f.ONNX = path.Join(f.Root, name), strings.HasSuffix(name, ".onnx")
		if _, err := fs.Stat(fsys, f.Weights); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if obstacle != nil {
		return fmt.Errorf("config.json: %w, so the model must be exported to model.onnx or onnx/model.onnx", obstacle)
	}
	return errors.New("there is no model.safetensors, model.onnx or onnx/model.onnx; pytorch_model.bin and weights in shards cannot be read")
}
