package vector

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// A Function is the Go declaration of a kernel.
type Function struct {
	Name   string
	Size   int // bytes in an element: 4 or 8
	Params []Param
	Result *Param
	// Preemptible asks for the stack check at which the runtime can stop a goroutine.
	Preemptible bool
}

// A Param is an argument or a result.
type Param struct {
	Name   string
	Kind   Kind
	Record *Record // what a pointer points to, if not to an element
}

// A Kind is the type of a [Param].
type Kind int

// The kinds.
const (
	Pointer Kind = iota
	Integer
	Element
)

// Params returns parameters of one kind.
func Params(kind Kind, names ...string) []Param {
	params := make([]Param, len(names))
	for i, name := range names {
		params[i] = Param{Name: name, Kind: kind}
	}
	return params
}

func elementType(size int) string { return fmt.Sprint("float", 8*size) }

// TypeOf returns the Go type of a parameter or the result.
func (f Function) TypeOf(p Param) string {
	if p.Record != nil {
		return "*" + p.Record.goType(f.Size)
	}
	element := elementType(f.Size)
	return [...]string{Pointer: "*" + element, Integer: "int", Element: element}[p.Kind]
}

// Signature returns the parameters and the result in Go's syntax.
func (f Function) Signature() string {
	var params []string
	for i, p := range f.Params {
		if i+1 < len(f.Params) && f.TypeOf(f.Params[i+1]) == f.TypeOf(p) {
			params = append(params, p.Name)
		} else {
			params = append(params, p.Name+" "+f.TypeOf(p))
		}
	}
	signature := "(" + strings.Join(params, ", ") + ")"
	if f.Result != nil {
		signature += " (" + f.Result.Name + " " + f.TypeOf(*f.Result) + ")"
	}
	return signature
}

// Frame returns where Go's stack-based calling convention puts each parameter
// and the result, and the size of them all.
func (f Function) Frame() (offsets map[string]int, size int) {
	offsets = map[string]int{}
	place := func(p Param, alignment int) {
		bytes := 8
		if p.Kind == Element {
			bytes = f.Size
		}
		alignment = max(alignment, bytes)
		offsets[p.Name] = (size + alignment - 1) / alignment * alignment
		size = offsets[p.Name] + bytes
	}
	for _, p := range f.Params {
		place(p, 1)
	}
	if f.Result != nil {
		place(*f.Result, 8)
	}
	return offsets, size
}

// Offset returns where [Function.Frame] puts a parameter or the result.
func (f Function) Offset(name string) int {
	offsets, _ := f.Frame()
	offset, ok := offsets[name]
	if !ok {
		panic(f.Name + " has no parameter " + name)
	}
	return offset
}

// AppendLane appends the bits of an element of the given size to a table.
func AppendLane(table []byte, bits uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(table, bits)[:len(table)+size]
}

// TailMasks returns a table from which the load of a vector at offset
// vectorBytes-n gives a mask of n leading bytes.
func TailMasks(vectorBytes int) []byte {
	table := make([]byte, 2*vectorBytes)
	for i := range vectorBytes {
		table[i] = 0xff
	}
	return table
}
