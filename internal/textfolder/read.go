package textfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// ReadText returns a file of UTF-8, without the byte order mark that Windows editors add.
func ReadText(fsys fs.FS, name string) ([]byte, error) {
	file, err := modelfile.Open(fsys, name)
	if err != nil {
		return nil, modelfile.Named(name, err)
	}
	defer func() { _ = file.Close() }()
	if file.Size > 1<<30 {
		return nil, modelfile.Named(name, errors.New("the file is over the limit of 1 GiB"))
	}
	data := make([]byte, file.Size)
	_, err = io.ReadFull(file, data)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), modelfile.Named(name, err)
}

// ReadJSON decodes a file. A missing one is no error, and leaves v as it is.
func ReadJSON[T any](fsys fs.FS, name string, v *T) (found bool, err error) {
	data, err := ReadText(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return true, err
	}
	return true, modelfile.Named(name, json.Unmarshal(data, v))
}
