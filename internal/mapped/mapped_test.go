//go:build unix

package mapped

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
)

// withMapped calls use on the contents of a file of ones that is large enough to be mapped.
func withMapped(t *testing.T, use func(path string, data []byte)) (err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	if err := os.WriteFile(path, bytes.Repeat([]byte{1}, minBytes), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var m Files
	defer m.Close(&err)
	data, err := m.Contents(f, nil, minBytes)
	if err = errors.Join(err, f.Close()); err != nil || m.mappings == nil {
		t.Fatalf("the file is not mapped: %v", err)
	}
	use(path, data)
	return nil
}

func TestEvictedPagesComeBack(t *testing.T) {
	if err := withMapped(t, func(_ string, data []byte) {
		for range 3 {
			if ones := bytes.Count(data, []byte{1}); ones != minBytes {
				t.Errorf("%d bytes are right", ones)
			}
			Evict()
		}
	}); err != nil || debug.SetPanicOnFault(false) {
		t.Errorf("got %v, or faults still panic", err)
	}
}

func TestAFileThatIsCutShortWhileItIsLoaded(t *testing.T) {
	if err := withMapped(t, func(path string, data []byte) {
		t.Errorf("read on (%v): %d", os.Truncate(path, 0), bytes.Count(data, []byte{1}))
	}); !errors.Is(err, errCutShort) {
		t.Errorf("got %v", err)
	}
}

func TestOtherPanicsPassThroughAMapping(t *testing.T) {
	defer func() {
		if r := recover(); r != "a bug" {
			t.Errorf("got %v", r)
		}
	}()
	_ = withMapped(t, func(string, []byte) { panic("a bug") })
}
