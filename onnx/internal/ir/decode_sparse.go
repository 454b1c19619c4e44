package ir

import (
	"errors"
	"fmt"
	"slices"
)

func (d *decoder) sparseTensor(message field) Tensor {
	var values, indices Tensor
	var dims []int64
	for f := range d.message(message) {
		switch f.number {
		case sparseValues:
			values = d.tensor(f)
		case sparseIndices:
			indices = d.tensor(f)
		case sparseDims:
			dims = d.appendInts(dims, f)
		}
	}
	t := Tensor{Name: values.Name, Type: values.Type, Dims: dims}
	if d.err == nil {
		if err := d.spread(&t, &values, &indices); err != nil {
			d.fail(fmt.Errorf("sparse tensor %.80q: %w", t.Name, err))
		}
	}
	return t
}

// spread fills t with zeros, and with the values at their indices.
func (d *decoder) spread(t, values, indices *Tensor) error {
	if err := CheckDims(t.Dims); err != nil {
		return err
	}
	// An index is one number for each axis, or one for the flattened tensor.
	count, axes := values.Elements(), t.Dims
	if len(indices.Dims) == 1 {
		axes = []int64{t.Elements()}
	}
	switch d.sparseBytes += t.Bytes(); {
	case indices.Type != Int64 || indices.Elements() != count*int64(len(axes)) || slices.Contains(t.Dims, 0) && count > 0:
		return errors.New("its indices do not match its values")
	case t.Type.Bits() < 8 || values.External != nil || indices.External != nil:
		return Unsupported("it must hold numbers of whole bytes, inside the model's own file")
	case d.sparseBytes > MaxSparseBytes:
		return Unsupported("sparse tensors may take %d bytes once they are dense", MaxSparseBytes)
	}
	t.Data = make([]byte, t.Bytes())
	size := t.Type.Size()
	for i := range int(count) {
		at := 0
		for j, length := range axes {
			index := Int64.Int(indices.Data, i*len(axes)+j)
			if index < 0 || index >= length {
				return fmt.Errorf("index %d is outside dimensions %v", index, t.Dims)
			}
			at = at*int(length) + int(index)
		}
		copy(t.Data[at*size:], values.Data[i*size:][:size])
	}
	return nil
}
