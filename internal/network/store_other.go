//go:build !amd64 || race

package network

import "sync/atomic"

func storeRelease(flag *uint32, value uint32) { atomic.StoreUint32(flag, value) }
