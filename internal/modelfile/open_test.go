package modelfile

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOpenTakesOnlyRegularFiles(t *testing.T) {
	fsys := fstest.MapFS{"model": {Data: []byte("abc")}, "pipe": {Mode: fs.ModeNamedPipe}, "folder/file": {}}
	if f, err := Open(fsys, "model"); err != nil || f.Size != 3 {
		t.Errorf("got %v, %v", f, err)
	}
	for _, name := range []string{"pipe", "folder", "missing"} {
		_, err := Open(fsys, name)
		if err = Named(name, err); err == nil || strings.Count(err.Error(), name) != 1 || errors.Is(err, fs.ErrNotExist) != (name == "missing") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
