package textfolder

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/forward"
)

// A Module of sentence-transformers works on the pooled vector.
type Module struct {
	Kind    ModuleKind
	Weights string // the path of its safetensors file, if it has one

	In, Out    int
	Bias       bool
	Activation forward.Activation
}

// A ModuleKind is the name of a module's class.
type ModuleKind string

// The kinds.
const (
	Dense     ModuleKind = "Dense"
	LayerNorm ModuleKind = "LayerNorm"
	Normalize ModuleKind = "Normalize"
	Truncate  ModuleKind = "truncate_dim" // a setting, which keeps the first Out elements
)

// PoolingModes are in the order in which old files put their results.
var PoolingModes = []string{"cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"}

func (f *Folder) readModules(fsys fs.FS) error {
	var modules []struct{ Path, Type string }
	if _, err := ReadJSON(fsys, "modules.json", &modules); err != nil {
		return err
	}
	for i, m := range modules {
		folder, kind := path.Clean(m.Path), ModuleKind(strings.TrimPrefix(path.Ext(m.Type), "."))
		var err error
		switch {
		case !fs.ValidPath(folder):
			err = fmt.Errorf("modules.json: the path %q leaves the folder", m.Path)
		case !strings.HasPrefix(m.Type, "sentence_transformers."):
			err = fmt.Errorf("modules.json: the module %q is not implemented", m.Type)
		case kind == "Transformer" && i == 0:
			f.Root = folder
		case kind == "Pooling" && i == 1:
			err = f.readPooling(fsys, path.Join(folder, "config.json"))
		case kind == Dense && f.Pooling != nil:
			err = f.readDense(fsys, folder)
		case kind == LayerNorm && f.Pooling != nil:
			f.Modules = append(f.Modules, Module{Kind: kind, Weights: path.Join(folder, "model.safetensors")})
		case kind == Normalize && f.Pooling != nil:
			f.Modules = append(f.Modules, Module{Kind: kind})
		case kind != "Dropout":
			err = fmt.Errorf("modules.json: the module %q is not implemented as number %d", m.Type, i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readListed is ReadJSON for a file that modules.json calls for.
func readListed[T any](fsys fs.FS, name string, v *T) error {
	found, err := ReadJSON(fsys, name, v)
	if !found {
		return fmt.Errorf("%s is missing, but modules.json lists it", name)
	}
	return err
}

// names is a list of strings, or one.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(n))
}

func (f *Folder) readPooling(fsys fs.FS, name string) error {
	file := struct {
		Modes         names `json:"pooling_mode"`
		IncludePrompt bool  `json:"include_prompt"`

		Cls      bool `json:"pooling_mode_cls_token"`
		Max      bool `json:"pooling_mode_max_tokens"`
		Mean     bool `json:"pooling_mode_mean_tokens"`
		MeanSqrt bool `json:"pooling_mode_mean_sqrt_len_tokens"`
		Weighted bool `json:"pooling_mode_weightedmean_tokens"`
		Last     bool `json:"pooling_mode_lasttoken"`
	}{IncludePrompt: true}
	if err := readListed(fsys, name, &file); err != nil {
		return err
	}
	f.Pooling, f.SkipPrompt = append([]string{}, file.Modes...), !file.IncludePrompt
	for i, used := range []bool{file.Cls, file.Max, file.Mean, file.MeanSqrt, file.Weighted, file.Last} {
		if used && file.Modes == nil {
			f.Pooling = append(f.Pooling, PoolingModes[i])
		}
	}
	for _, mode := range f.Pooling {
		if !slices.Contains(PoolingModes, mode) {
			return fmt.Errorf("%s: the pooling_mode %q is not implemented", name, mode)
		}
	}
	return nil
}

func (f *Folder) readDense(fsys fs.FS, folder string) error {
	const usual = "sentence_embedding"
	name := path.Join(folder, "config.json")
	file := struct {
		In         int `json:"in_features"`
		Out        int `json:"out_features"`
		Bias       bool
		Activation string `json:"activation_function"`
		Input      string `json:"module_input_name"`
		Output     string `json:"module_output_name"`
		Residual   bool   `json:"use_residual"`
	}{Bias: true, Input: usual, Output: usual}
	if err := readListed(fsys, name, &file); err != nil {
		return err
	}
	activation, err := torchActivation(file.Activation, forward.Tanh)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case file.Input != usual || file.Output != usual:
		return fmt.Errorf("%s: only %q is implemented as the module_input_name and module_output_name", name, usual)
	case file.Residual:
		return fmt.Errorf("%s: use_residual is not implemented", name)
	}
	f.Modules = append(f.Modules, Module{Dense, path.Join(folder, "model.safetensors"), file.In, file.Out, file.Bias, activation})
	return nil
}

func (f *Folder) readSentenceSettings(fsys fs.FS) error {
	var file struct {
		MaxLength int  `json:"max_seq_length"`
		Lowercase bool `json:"do_lower_case"`

		Prompts        map[string]string
		PromptName     string `json:"default_prompt_name"`
		Dimensions     int    `json:"truncate_dim"`
		RankActivation string `json:"activation_fn"`

		Processing map[string]json.RawMessage `json:"processing_kwargs"`
		Processor  map[string]json.RawMessage `json:"processor_kwargs"`
		Tokenizer  map[string]json.RawMessage `json:"tokenizer_args"`
		Config     map[string]json.RawMessage `json:"config_args"`
	}
	for _, name := range []string{path.Join(f.Root, "sentence_bert_config.json"), "config_sentence_transformers.json"} {
		if _, err := ReadJSON(fsys, name, &file); err != nil {
			return err
		}
	}
	for name, overrides := range map[string]map[string]json.RawMessage{
		"processing_kwargs": file.Processing, "processor_kwargs": file.Processor, "tokenizer_args": file.Tokenizer, "config_args": file.Config,
	} {
		if len(overrides) > 0 {
			return fmt.Errorf("sentence_bert_config.json: %s is not implemented", name)
		}
	}
	prompt, known := file.Prompts[file.PromptName]
	if file.PromptName != "" && !known {
		return fmt.Errorf("config_sentence_transformers.json: the default_prompt_name %q is not among the prompts", file.PromptName)
	}
	f.MaxLength, f.Lowercase, f.Prompt, f.Prompts = file.MaxLength, file.Lowercase, prompt, file.Prompts
	if file.Dimensions > 0 {
		f.Modules = append(f.Modules, Module{Kind: Truncate, Out: file.Dimensions})
	}
	var err error
	f.RankActivation, err = torchActivation(file.RankActivation, f.RankActivation)
	return err
}
