// Package npy reads and writes NumPy's .npy files as streams.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Magic opens every .npy file.
const Magic = "\x93NUMPY"

// maxHeaderSize is all that version 1 can express. Only record arrays need more.
const maxHeaderSize = math.MaxUint16

// The header is a Python dict literal with these three keys.
var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

type header struct {
	dtype        dtype
	fortranOrder bool
	shape        []int
	count        int64 // the product of shape
}

func readHeader(r io.Reader) (header, error) {
	text, err := readHeaderText(r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return header{}, errors.New("the file ends before its .npy header does")
	}
	if err != nil {
		return header{}, err
	}
	descr := descrEntry.FindStringSubmatch(text)
	order := orderEntry.FindStringSubmatch(text)
	shape := shapeEntry.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return header{}, errors.New("damaged .npy header: it needs descr, fortran_order and shape")
	}
	h := header{fortranOrder: order[1] == "True"}
	if h.dtype, err = parseDtype(descr[1]); err != nil {
		return header{}, err
	}
	h.shape, h.count, err = parseShape(shape[1])
	return h, err
}

func readHeaderText(r io.Reader) (string, error) {
	var start [len(Magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", err
	}
	if string(start[:len(Magic)]) != Magic {
		return "", errors.New("not a .npy file")
	}
	var length [4]byte
	lengthField := length[:]
	switch version := start[len(Magic)]; version {
	case 1:
		lengthField = length[:2]
	case 2, 3:
	default:
		return "", fmt.Errorf("unknown .npy version %d", version)
	}
	if _, err := io.ReadFull(r, lengthField); err != nil {
		return "", err
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > maxHeaderSize {
		return "", fmt.Errorf("the .npy header claims %d bytes, over the limit of %d", size, maxHeaderSize)
	}
	text := make([]byte, size)
	_, err := io.ReadFull(r, text)
	return string(text), err
}

func parseShape(tuple string) (shape []int, count int64, err error) {
	// Leave room to multiply by the size of an element.
	const maxCount = math.MaxInt64 / 8
	count = 1
	for field := range strings.FieldsSeq(strings.ReplaceAll(tuple, ",", " ")) {
		length, err := strconv.Atoi(field)
		if err != nil || length < 0 || length > 0 && count > maxCount/int64(length) {
			return nil, 0, fmt.Errorf("damaged .npy header: impossible shape %.80q", tuple)
		}
		shape = append(shape, length)
		count *= int64(length)
	}
	return shape, count, nil
}
