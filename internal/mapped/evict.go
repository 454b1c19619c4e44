package mapped

import (
	"sync"
	"sync/atomic"
)

// open lists the mappings of all loads that are under way. Packing is given plain
// slices, also through the public forward.Graph, and cannot know whose they are.
var open struct {
	sync.Mutex
	mappings map[*byte][]byte
	any      atomic.Bool
	read     int // bytes since the last eviction
}

// evictionBytes is about how much of the files is resident beside their packed copy.
const evictionBytes = 2 << 20

// Read tells that some bytes of weights have been read. It keeps the pages of
// files from adding up in the process's resident memory. They stay in the
// system's cache, and come back if they are read again.
func Read(bytes int) {
	if open.any.Load() {
		count(bytes)
	}
}

// Evict is [Read] for any number of bytes.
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
	open.any.Store(true)
}

func unregister(data []byte) {
	open.Lock()
	defer open.Unlock()
	delete(open.mappings, &data[0])
	open.any.Store(len(open.mappings) > 0)
}
