package mapped

import (
	"sync"
	"sync/atomic"
)

// open lists the mappings of all loads that are under way. It is global, because the code
// that packs weights gets plain slices, and cannot know which file they lie in.
var open struct {
	sync.Mutex
	mappings map[*byte][]byte
	exist    atomic.Bool // there are mappings, which Read asks without the lock
	read     int         // bytes since the last eviction
}

// evictionBytes is about how much of the files is resident beside their packed copy.
const evictionBytes = 2 << 20

// Read counts bytes of weights that have been read, and calls for an [Evict] whenever they add up to evictionBytes.
func Read(bytes int) {
	if open.exist.Load() {
		count(bytes)
	}
}

// Evict takes the pages of all mapped files out of the process's resident memory.
// They stay in the system's cache, and come back if they are read again.
func Evict() { Read(evictionBytes) }

func count(bytes int) {
	open.Lock()
	defer open.Unlock()
	if bytes < evictionBytes-open.read {
		open.read += bytes
		return
	}
	for _, data := range open.mappings {
		evict(data)
	}
	open.read = 0
}

func register(data []byte) {
	open.Lock()
	defer open.Unlock()
	if open.mappings == nil {
		open.mappings = map[*byte][]byte{}
	}
	open.mappings[&data[0]] = data
	open.exist.Store(true)
}

func unregister(data []byte) {
	open.Lock()
	defer open.Unlock()
	delete(open.mappings, &data[0])
	open.exist.Store(len(open.mappings) > 0)
}
