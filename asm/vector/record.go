package vector

import (
	"fmt"
	"slices"
	"strings"
)

// A Record is a Go struct that kernels read. Each field is an int or a pointer.
type Record struct {
	Type   string // in which [T] stands for the element type
	Fields []string
	Refers *Record // that a field points to, if any
}

const wordBytes = 8

// Params returns parameters that point to such records.
func (r *Record) Params(names ...string) []Param {
	params := Params(Pointer, names...)
	for i := range params {
		params[i].Record = r
	}
	return params
}

// Bytes returns the size of a record.
func (r *Record) Bytes() int { return len(r.Fields) * wordBytes }

// Field returns the address of a field of record i in the array at first.
func (r *Record) Field(first Int, i int, name string) Addr {
	if !slices.Contains(r.Fields, name) {
		panic(r.Type + " has no field " + name)
	}
	return At(first, i*r.Bytes()+slices.Index(r.Fields, name)*wordBytes)
}

// Assertion returns Go declarations that compile only if the struct is as r describes it.
func (r *Record) Assertion(size int) string {
	value := r.goType(size) + "{}"
	text := fmt.Sprintf("_ [%d]byte = [unsafe.Sizeof(%s)]byte{}\n", r.Bytes(), value)
	for i, field := range r.Fields {
		text += fmt.Sprintf("_ [%d]byte = [unsafe.Offsetof(%s.%s)]byte{}\n", i*wordBytes, value, field)
	}
	if r.Refers != nil {
		text += r.Refers.Assertion(size)
	}
	return text
}

func (r *Record) goType(size int) string {
	return strings.ReplaceAll(r.Type, "[T]", "["+elementType(size)+"]")
}
