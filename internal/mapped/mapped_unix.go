//go:build unix

package mapped

import (
	"os"

	"golang.org/x/sys/unix"
)

func mapFile(f *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE)
}

func evict(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) } // locked pages just stay

func unmap(data []byte) { _ = unix.Munmap(data) } // it fails only for memory that is not mapped
