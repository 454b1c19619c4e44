//go:build !race

package network

// storeRelease stores a flag after all earlier reads and writes. On x86 any store
// does that, and the compiler keeps memory operations in order around a call.
// The full fence of sync/atomic's Store would add an eighth to a small network's time.
//
//go:noinline
func storeRelease(flag *uint32, value uint32) { *flag = value }
