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
	size      int
	bigEndian bool
	signed    bool                // of an integer
	precision modelfile.Precision // 0 for an integer
}

// dtypes is keyed by NumPy's kind letter and size in bytes.
var dtypes = map[string]dtype{
	"f2": {precision: modelfile.Float16}, "f4": {precision: modelfile.Float32}, "f8": {precision: modelfile.Float64},
	"i1": {signed: true}, "i2": {signed: true}, "i4": {signed: true}, "i8": {signed: true},
	"u1": {}, "u2": {}, "u4": {}, "u8": {}, "b1": {},
}

func parseDtype(descr string) (dtype, error) {
	if descr == "" {
		return dtype{}, errors.New("the array holds records: flatten it with numpy.lib.recfunctions.structured_to_unstructured")
	}
	code := strings.TrimLeft(descr, "<>|=")
	d, ok := dtypes[code]
	if !ok {
		return dtype{}, fmt.Errorf("the array has type %.20q, not a float or integer of up to 64 bits: convert it with .astype(float), or save it as CSV", descr)
	}
	d.size, d.bigEndian = int(code[1]-'0'), descr[0] == '>'
	return d, nil
}

// bits returns the little-endian element at the start of b. A signed one is extended to 64 bits.
func (d dtype) bits(b []byte) (bits uint64) {
	switch d.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(b))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(b))
	default:
		return binary.LittleEndian.Uint64(b)
	}
	if unused := 64 - 8*d.size; d.signed {
		return uint64(int64(bits<<unused) >> unused)
	}
	return bits
}
