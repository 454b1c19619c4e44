package kernel

import (
	"bytes"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// In the system's other two modes, all memory gets large pages or none does.
var largePagesOnRequest = sync.OnceValue(func() bool {
	setting, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && bytes.Contains(setting, []byte("[madvise]"))
})

// useLargePages asks for large pages under zeroed memory. The administrator's defrag
// setting decides whether the system waits for one. A refusal leaves small pages.
func useLargePages(memory []byte) {
	if !largePagesOnRequest() {
		return
	}
	for _, advice := range [...]int{
		unix.MADV_HUGEPAGE,
		unix.MADV_DONTNEED,       // frees small pages that the heap has used before
		unix.MADV_POPULATE_WRITE, // in a system call, which unlike a page fault never holds up the collector
		unix.MADV_NOHUGEPAGE,     // the pages stay, but whatever has these addresses next gets small ones
	} {
		_ = unix.Madvise(memory, advice)
	}
}
