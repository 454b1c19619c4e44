package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/fastforward/fastforward/bench"
)

const (
	libraryVariable = "ONNXRUNTIME_LIBRARY"
	runtimeOpset    = 20 // the first with Gelu
)

func loadRuntime() error {
	if ort.IsInitialized() {
		return nil
	}
	library := os.Getenv(libraryVariable)
	if library == "" {
		return fmt.Errorf("%s does not name libonnxruntime: run.sh fetches the library and sets it", libraryVariable)
	}
	ort.SetSharedLibraryPath(library)
	return ort.InitializeEnvironment()
}

// enterRuntime runs the model in an ONNX Runtime session whose tensors are
// allocated once. Only the number of threads differs from the defaults.
func enterRuntime(h *heat) (entry, error) {
	if err := loadRuntime(); err != nil {
		return entry{}, err
	}
	feed, rows := h.feed, h.feed.Rows()
	in, out := bench.Aligned[float32](rows*h.inputs()), bench.Aligned[float32](rows*h.outputs())
	session, err := newSession(h, in, out)
	if err != nil {
		return entry{}, err
	}
	// A session is bound to its input tensor, so a new batch has to be copied
	// in. A batch that never changes is copied once, untimed.
	rotates := feed.Len() > 1
	if !rotates {
		copy(in, feed.Next())
	}
	e := entry{Out: out}
	e.Loop = func(n int) error {
		for range n {
			if rotates {
				copy(in, feed.Next())
			}
			if err := session.Run(); err != nil {
				return err
			}
		}
		return nil
	}
	if h.threads > 1 {
		e.After = awaitIdle
	}
	return e, nil
}

// newSession leaves it to h to destroy the session and its tensors. That also
// keeps the tensors' Go memory alive, which only C code refers to otherwise.
func newSession(h *heat, in, out []float32) (*ort.AdvancedSession, error) {
	file, err := h.onnxFile(runtimeOpset)
	if err != nil {
		return nil, err
	}
	var tensors []ort.Value
	for _, data := range [][]float32{in, out} {
		rows := h.feed.Rows()
		t, err := ort.NewTensor(ort.NewShape(int64(rows), int64(len(data)/rows)), data)
		if err != nil {
			return nil, err
		}
		h.onClose(t.Destroy)
		tensors = append(tensors, t)
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	h.onClose(options.Destroy)
	if err := errors.Join(options.SetIntraOpNumThreads(h.threads), options.SetInterOpNumThreads(1)); err != nil {
		return nil, err
	}
	session, err := ort.NewAdvancedSessionWithONNXData(file,
		[]string{inputName}, []string{outputName}, tensors[:1], tensors[1:], options)
	if err != nil {
		return nil, err
	}
	h.onClose(session.Destroy)
	return session, nil
}

// awaitIdle returns once the process has stopped using the CPU. ONNX Runtime's
// workers spin for a while after a run, on the cores that the next competitor
// needs; forbidding that would slow ONNX Runtime itself.
func awaitIdle() {
	const window = 15 * time.Millisecond // longer than the tick by which kernels count CPU time
	for {
		before := cpuTime()
		time.Sleep(window)
		if cpuTime()-before < window/20 {
			return
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on invalid arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
