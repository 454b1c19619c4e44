package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/klauspost/cpuid/v2"
	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/sys/cpu"

	"github.com/fastforward/fastforward/forward"
)

const libraryVariable = "ONNXRUNTIME_LIBRARY"

func loadRuntime() error {
	if ort.IsInitialized() {
		return nil
	}
	library := os.Getenv(libraryVariable)
	if library == "" {
		return fmt.Errorf("%s does not name libonnxruntime: run.sh fetches the library and sets it", libraryVariable)
	}
	if ort.SetSharedLibraryPath(library); !heldToAVX2() {
		return ort.InitializeEnvironment()
	}
	return onNarrowCPU(func() error { return errors.Join(ort.InitializeEnvironment(), chooseKernels()) })
}

// heldToAVX2 reports whether GODEBUG has turned off an AVX-512 that the CPU has, as run.sh -avx2 does.
func heldToAVX2() bool { return cpuid.CPU.Has(cpuid.AVX512F) && !cpu.X86.HasAVX512F }

// chooseKernels makes ONNX Runtime look at the CPU, by running a model in both its arithmetics.
func chooseKernels() error {
	m := stack(perceptron(forward.Sigmoid, 64, 64, 1), 0)
	h := &heat{model: m, rows: 1, threads: 1, batches: m.batches(1)}
	for _, int8 := range []bool{false, true} {
		e, err := runtimePeer(runtimeName, int8).enter(h)
		if err == nil {
			err = e.Loop(1)
		}
		if err != nil {
			return errors.Join(err, h.close())
		}
	}
	return h.close()
}

// runtimePeer enters ONNX Runtime. Every batch is bound to the session beforehand,
// so a call neither allocates nor copies.
func runtimePeer(name string, int8 bool) peer {
	return peer{name, func(h *heat) (entry, error) {
		session, err := newSession(h, dialect{opset, int8})
		if err != nil {
			return entry{}, err
		}
		results := h.results(h.rows)
		bindings := make([]*ort.IoBinding, len(h.batches))
		for i, batch := range h.batches {
			if bindings[i], err = session.CreateIoBinding(); err != nil {
				return entry{}, err
			}
			h.onClose(bindings[i].Destroy)
			if err := errors.Join(bind(h, bindings[i].BindInput, batch), bind(h, bindings[i].BindOutput, results)); err != nil {
				return entry{}, err
			}
		}
		e := newEntry(results, rotation(bindings, session.RunWithBinding))
		e.quantized = int8
		if h.threads > 1 {
			e.After = awaitIdle
		}
		return e, nil
	}}
}

func newSession(h *heat, d dialect) (*ort.DynamicAdvancedSession, error) {
	write := h.write
	if h.forRuntime != nil {
		write = h.forRuntime
	}
	file, err := h.file(write, d)
	if err != nil {
		return nil, err
	}
	return openSession(h, file)
}

// openSession changes no default but the number of threads.
func openSession(h *heat, file []byte) (*ort.DynamicAdvancedSession, error) {
	if err := loadRuntime(); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	h.onClose(options.Destroy)
	if err := errors.Join(options.SetIntraOpNumThreads(h.threads), options.SetInterOpNumThreads(1)); err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(file, nil, nil, options)
	if err != nil {
		return nil, err
	}
	h.onClose(session.Destroy)
	return session, nil
}

// bind leaves it to h to destroy the values. That also keeps their Go memory
// alive, which only C code refers to otherwise.
func bind(h *heat, to func(string, ort.Value) error, tensors []tensor) error {
	for _, t := range tensors {
		value, err := newValue(t, ort.NewShape(int64(t.rows(h.rows)), int64(t.width)))
		if err != nil {
			return err
		}
		h.onClose(value.Destroy)
		if err := to(t.name, value); err != nil {
			return err
		}
	}
	return nil
}

func newValue(t tensor, shape ort.Shape) (ort.Value, error) {
	switch {
	case t.floats != nil:
		return ort.NewTensor(shape, t.floats)
	case t.ids != nil:
		return ort.NewTensor(shape, t.ids)
	}
	value, err := ort.NewStringTensor(shape)
	if err != nil {
		return nil, err
	}
	return value, value.SetContents(t.texts)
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
