package onnx

import (
	"bufio"
	"io"
	"os"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/atomicfile"
	"github.com/fastforward/fastforward/internal/modelfile"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/onnx/internal/export"
	"github.com/fastforward/fastforward/onnx/internal/ir"
)

// Save writes any network as one standard ONNX file. [Load] turns it into a
// network with the same results bit for bit, and the same fields, classes and
// weights. A file already at path is replaced only once the new one is complete.
//
// ONNX limits a file to 2 GiB, so a network that needs more is an error.
func Save[T dot.Float](path string, n *forward.Network[T]) error {
	m, err := exportNetwork(n)
	if err == nil {
		err = atomicfile.Replace(path, func(f *os.File) error { return writeModel(f, m) })
	}
	return modelfile.Named(path, err)
}

// Write is [Save] to a writer. It writes nothing if the network cannot be saved.
func Write[T dot.Float](w io.Writer, n *forward.Network[T]) error {
	m, err := exportNetwork(n)
	if err != nil {
		return err
	}
	return writeModel(w, m)
}

func exportNetwork[T dot.Float](n *forward.Network[T]) (*ir.Model, error) {
	inner := (*network.Network[T])(n)
	if err := inner.Check(); err != nil {
		return nil, err
	}
	return export.Model(inner.NarrowGraph())
}

func writeModel(w io.Writer, m *ir.Model) error {
	buffered := bufio.NewWriter(w)
	for _, part := range m.Parts() {
		if _, err := buffered.Write(part); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
