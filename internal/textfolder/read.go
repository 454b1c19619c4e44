package textfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// ReadText returns a file of UTF-8, without the byte order mark that Windows editors add.
func ReadText(fsys fs.FS, name string) (_ []byte, err error) {
	defer func() { err = modelfile.Named(name, err) }()
	file, err := modelfile.Open(fsys, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if file.Size > 1<<30 {
		return nil, errors.New("the file is over the limit of 1 GiB")
	}
	data := make([]byte, file.Size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, errors.New("it is not saved as UTF-8")
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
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
	return true, modelfile.Named(name, locate(json.Unmarshal(data, v), data))
}

// locate gives an error of package json the line or the key to look at, in place of our Go types.
func locate(err error, data []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		key := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fmt.Errorf("%q cannot be this %s", strings.ToLower(key), wrong.Value)
	}
	return err
}
