//go:build !linux || !amd64

package main

import "errors"

func onNarrowCPU(func() error) error {
	return errors.New("only Linux on amd64 can hold ONNX Runtime to AVX2")
}
