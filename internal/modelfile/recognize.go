// Package modelfile holds what the loaders share: opening a file, recognising
// what people mistake for a model, and decoding its floats.
package modelfile

import (
	"bytes"
	"errors"
)

const exportPyTorch = "export the model with torch.onnx.export, or save its state dict with safetensors.torch.save_file"

// impostors are tried in order, so a specific entry precedes a general one.
var impostors = []struct {
	prefix, marker, advice string
}{
	{"version https://git-lfs", "", "this is a Git LFS pointer, not the model: fetch the real file with `git lfs pull`"},
	{"PK\x03\x04", "data.pkl", "this is a PyTorch checkpoint (.pt, .pth): " + exportPyTorch},
	{"PK\x03\x04", "metadata.json", `this is a Keras archive (.keras): export the model with model.export(path, format="onnx")`},
	{"PK\x03\x04", "", "this is a zip archive: unpack it or, if PyTorch wrote it, " + exportPyTorch},
	{"\x89HDF\r\n\x1a\n", "", `this is an HDF5 file, as Keras saves (.h5): export the model with model.export(path, format="onnx")`},
	{"\x80\x02\x8a\x0a", "", "this is a PyTorch checkpoint in the legacy format: " + exportPyTorch},
	{"\x80", "", "this is a Python pickle: convert a scikit-learn model with skl2onnx.to_onnx, or a PyTorch one with torch.onnx.export"},
	{"\x1f\x8b", "", "this is a gzip file: unpack it first"},
	{"\x93NUMPY", "", "this is a NumPy array (.npy), not a model"},
	{"<", "", "this is an HTML or XML page, not the model: download the raw file rather than the page that shows it"},
}

// headSize is how far into a file Recognize looks.
const headSize = 512

// Recognize returns an error that says what to do if head, the start of a
// file or all of it, belongs to something commonly mistaken for a model.
// Otherwise it returns nil, which does not make the file valid.
func Recognize(head []byte) error {
	if len(head) == 0 {
		return errors.New("the file is empty")
	}
	// A safetensors file opens with a length, which can spell any short prefix.
	if IsSafetensors(head) {
		return nil
	}
	head = bytes.TrimSpace(head[:min(len(head), headSize)])
	for _, kind := range impostors {
		if bytes.HasPrefix(head, []byte(kind.prefix)) && bytes.Contains(head, []byte(kind.marker)) {
			return errors.New(kind.advice)
		}
	}
	return nil
}

// IsSafetensors reports whether head starts as a safetensors file does: with a
// 64-bit length under 4 GiB, then a JSON object.
func IsSafetensors(head []byte) bool {
	return len(head) > 8 && string(head[4:9]) == "\x00\x00\x00\x00{"
}
