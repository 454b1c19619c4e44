// Package mapped gives a loader the bytes of its files. Large ones are mapped, not
// read, so that a model is in memory once while it is packed, and leaves no garbage.
package mapped

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"unsafe"
)

// Files are those of one load. The zero value is ready. One goroutine must read their
// bytes, never write them, and defer [Files.Close], after which nothing may refer to them.
type Files struct {
	mappings     [][]byte
	panicOnFault bool // the goroutine's setting before the first mapping
}

// Files under minBytes are read, so that a model of many stays far from the system's limit on mappings.
const minBytes = 1 << 20

// Contents returns the first size bytes of a file, of which head has been read.
func (m *Files) Contents(f fs.File, head []byte, size int64) ([]byte, error) {
	if host, ok := f.(*os.File); ok && size >= minBytes {
		if data, err := mapFile(host, int(size)); err == nil { // not every file system can
			if m.mappings == nil {
				m.panicOnFault = debug.SetPanicOnFault(true)
			}
			m.mappings = append(m.mappings, data)
			register(data)
			return data, nil
		}
	}
	data := make([]byte, size)
	_, err := io.ReadFull(f, data[copy(data, head):])
	return data, err
}

var errCutShort = errors.New("the file was cut short, or became unreadable, while it was being loaded")

// Close lets go of the files. It turns a fault in reading one into an error, so it must be deferred directly.
func (m *Files) Close(err *error) {
	if m.mappings == nil {
		return
	}
	debug.SetPanicOnFault(m.panicOnFault)
	r := recover()
	fault, isFault := r.(interface{ Addr() uintptr })
	isOurs := isFault && slices.ContainsFunc(m.mappings, func(data []byte) bool {
		return fault.Addr()-uintptr(unsafe.Pointer(&data[0])) < uintptr(len(data))
	})
	for _, data := range m.mappings {
		unregister(data)
		unmap(data)
	}
	m.mappings = nil
	if isOurs {
		*err = errCutShort
	} else if r != nil {
		panic(r)
	}
}
