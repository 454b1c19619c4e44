package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/fastforward/fastforward/internal/modelfile"
)

// A dtype is the stored form of one element.
type dtype struct {
	size   int
	order  binary.ByteOrder
	decode func(bits uint64) float64
}

// decoders is keyed by NumPy's kind letter and size in bytes.
var decoders = map[string]func(bits uint64) float64{
	"f2": modelfile.Float16.FromBits, "f4": modelfile.Float32.FromBits, "f8": modelfile.Float64.FromBits,
	"i1": integer[int8], "i2": integer[int16], "i4": integer[int32], "i8": integer[int64],
	"u1": integer[uint64], "u2": integer[uint64], "u4": integer[uint64], "u8": integer[uint64],
	"b1": integer[uint64],
}

func integer[I int8 | int16 | int32 | int64 | uint64](bits uint64) float64 { return float64(I(bits)) }

func parseDtype(descr string) (dtype, error) {
	if descr == "" {
		return dtype{}, errors.New("the array holds records: flatten it with numpy.lib.recfunctions.structured_to_unstructured")
	}
	code := strings.TrimLeft(descr, "<>|=")
	decode, ok := decoders[code]
	if !ok {
		return dtype{}, fmt.Errorf("the array has type %.20q, not a float or integer of up to 64 bits: convert it with .astype(float)", descr)
	}
	d := dtype{size: int(code[1] - '0'), order: binary.LittleEndian, decode: decode}
	if descr[0] == '>' {
		d.order = binary.BigEndian
	}
	return d, nil
}

// value decodes the element at the start of b.
func (d dtype) value(b []byte) float64 {
	switch d.size {
	case 1:
		return d.decode(uint64(b[0]))
	case 2:
		return d.decode(uint64(d.order.Uint16(b)))
	case 4:
		return d.decode(uint64(d.order.Uint32(b)))
	default:
		return d.decode(d.order.Uint64(b))
	}
}
