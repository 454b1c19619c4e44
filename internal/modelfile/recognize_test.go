package modelfile

import (
	"strings"
	"testing"
)

func TestRecognizeSaysWhatToDo(t *testing.T) {
	for head, want := range map[string]string{
		"": "empty",
		"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
		"PK\x03\x04\x00\x00model/data.pkl":             "PyTorch checkpoint",
		"PK\x03\x04\x00\x00metadata.json":              "Keras",
		"PK\x03\x04\x00\x00model.onnx":                 "unpack",
		"\x89HDF\r\n\x1a\n\x00":                        "Keras",
		"\x80\x02\x8a\x0al\xfc\x9cF":                   "PyTorch checkpoint",
		"\x80\x04\x95\x10\x02\x00\x00\x00\x00\x00":     "skl2onnx",
		"\x1f\x8b\x08":                                 "gzip",
		"\x93NUMPY\x01\x00":                            "NumPy",
		"\n\n<!DOCTYPE html>":                          "raw file",
	} {
		if err := Recognize([]byte(head)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Recognize(%q) = %v, want a mention of %q", head, err, want)
		}
	}
}

func TestRecognizeLetsModelsThrough(t *testing.T) {
	for _, head := range []string{
		"\x08\x0a\x12\x07pytorch",
		"\x80\x02\x00\x00\x00\x00\x00\x00{", // a header of 640 bytes starts like a pickle
		"<\x00\x00\x00\x00\x00\x00\x00{",
	} {
		if err := Recognize([]byte(head)); err != nil {
			t.Errorf("Recognize(%q) = %v", head, err)
		}
	}
}
