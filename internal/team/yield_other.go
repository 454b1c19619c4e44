//go:build !linux

package team

func yieldThread() {}
