//go:build !linux

package kernel

func useLargePages([]byte) {}
