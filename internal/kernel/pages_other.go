//go:build !linux

package kernel

func offersLargePages() bool { return false }

func useLargePages([]byte) {}
