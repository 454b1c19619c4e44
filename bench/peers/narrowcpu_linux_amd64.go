package main

// #include "narrowcpu.h"
import "C"

import (
	"errors"
	"runtime"
)

// onNarrowCPU calls f on a thread whose CPUID shows neither AVX-512 nor VNNI.
// ONNX Runtime has no option for that, but asks only once.
func onNarrowCPU(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer C.freeCPUID()
	if C.trapCPUID() != 0 {
		return errors.New("this system cannot trap CPUID (cpuid_fault), so ONNX Runtime cannot be held to AVX2")
	}
	return f()
}
