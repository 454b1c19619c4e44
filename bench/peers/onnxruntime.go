package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/advancedclimatesystems/gonnx/onnx"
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
		withShapes := func(tensors []tensor) (all []shaped) {
			for _, t := range tensors {
				all = append(all, shaped{t, ort.NewShape(int64(t.rows(h.rows)), int64(t.width))})
			}
			return all
		}
		bindings := make([]*ort.IoBinding, len(h.batches))
		for i, batch := range h.batches {
			if bindings[i], err = bind(h, session, withShapes(batch), withShapes(results)); err != nil {
				return entry{}, err
			}
		}
		return runtimeEntry(h, results, rotation(bindings, session.RunWithBinding), int8), nil
	}}
}

func runtimeEntry(h *heat, results []tensor, loop func(n int) error, int8 bool) entry {
	e := newEntry(results, loop)
	e.quantized = int8
	if h.threads > 1 {
		e.After = awaitIdle
	}
	return e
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

// shaped is a tensor with its shape in the file.
type shaped struct {
	tensor
	shape ort.Shape
}

// bind prepares one call. It leaves it to h to destroy the values, which also
// keeps their Go memory alive: only C code refers to it otherwise.
func bind(h *heat, session *ort.DynamicAdvancedSession, inputs, outputs []shaped) (*ort.IoBinding, error) {
	binding, err := session.CreateIoBinding()
	if err != nil {
		return nil, err
	}
	h.onClose(binding.Destroy)
	for i, t := range slices.Concat(inputs, outputs) {
		value, err := t.value()
		if err != nil {
			return nil, err
		}
		h.onClose(value.Destroy)
		to := binding.BindInput
		if i >= len(inputs) {
			to = binding.BindOutput
		}
		if err := to(t.name, value); err != nil {
			return nil, err
		}
	}
	return binding, nil
}

func (t shaped) value() (ort.Value, error) {
	switch {
	case t.floats != nil:
		return ort.NewTensor(t.shape, t.floats)
	case t.element == onnx.TensorProto_INT32:
		narrow := make([]int32, len(t.ids))
		for i, id := range t.ids {
			narrow[i] = int32(id)
		}
		return ort.NewTensor(t.shape, narrow)
	case len(t.shape) == 0:
		return ort.NewScalar(t.ids[0])
	case t.ids != nil:
		return ort.NewTensor(t.shape, t.ids)
	}
	value, err := ort.NewStringTensor(t.shape)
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
