package kernel

import (
	"bytes"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// MADV_COLLAPSE ignores the administrator's choice, so it is looked up here.
var offersLargePages = sync.OnceValue(func() bool {
	setting, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && !bytes.Contains(setting, []byte("[never]"))
})

// useLargePages moves zeroed memory onto large pages at once. MADV_HUGEPAGE would
// instead leave a mark on the addresses, which outlasts the weights.
func useLargePages(memory []byte) {
	for i := 0; i < len(memory); i += largePageBytes {
		memory[i] = 0 // only a range that is in use can be collapsed
	}
	_ = unix.Madvise(memory, unix.MADV_COLLAPSE) // Before Linux 6.1, or with no large page free, the small ones stay.
}
