package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func array(descr, fortranOrder, shape, data string) []byte {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n", descr, fortranOrder, shape)
	file := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text)))
	return append(file, text+data...)
}

func TestEveryNumericType(t *testing.T) {
	for _, c := range []struct {
		code, bigEndian string
		want            float64
	}{
		{"b1", "\x01", 1},
		{"i1", "\xfe", -2},
		{"u1", "\xfe", 254},
		{"i2", "\xff\x00", -256},
		{"u2", "\xff\x00", 65280},
		{"i4", "\xff\xff\xff\xfd", -3},
		{"u4", "\x80\x00\x00\x01", 1<<31 + 1},
		{"i8", "\xff\xff\xff\x00\x00\x00\x00\x00", -(1 << 40)},
		{"u8", "\x80\x00\x00\x00\x00\x00\x00\x00", 1 << 63},
		{"f2", "\xbe\x00", -1.5},
		{"f4", "\x40\x20\x00\x00", 2.5},
		{"f8", "\x3f\xb9\x99\x99\x99\x99\x99\x9a", 0.1},
	} {
		data := []byte(c.bigEndian)
		for _, order := range []string{">", "<"} {
			got, _, err := decode[float64](array("'"+order+c.code+"'", "False", "1,", string(data)))
			if err != nil || !slices.Equal(got, []float64{c.want}) {
				t.Errorf("%s%s: got %v, %v, want %v", order, c.code, got, err, c.want)
			}
			slices.Reverse(data)
		}
	}
}

func TestIntegersAreExactOrRefused(t *testing.T) {
	for _, c := range []struct {
		descr, data string
		want        int64
		refusal     string
	}{
		{"'>i8'", "\x7f\xff\xff\xff\xff\xff\xff\xfe", math.MaxInt64 - 1, ""},
		{"'>i2'", "\xff\xfe", -2, ""},
		{"'>f4'", "\x4b\x7f\xff\xff", 1<<24 - 1, ""},
		{"'>f4'", "\x4b\x80\x00\x00", 0, "may have been rounded"},
		{"'>f4'", "\x40\x20\x00\x00", 0, "2.5 is not a whole number"},
		{"'>f2'", "\x7e\x00", 0, "NaN is not a whole number"},
		{"'>u8'", "\x80\x00\x00\x00\x00\x00\x00\x00", 0, "too large for int64"},
	} {
		r, err := NewReader(bytes.NewReader(array(c.descr, "False", "1,", c.data)))
		if err != nil {
			t.Fatal(err)
		}
		elements, err := r.Next(1)
		if err != nil {
			t.Fatal(err)
		}
		var got [1]int64
		_, err = Ints(got[:], elements)
		if c.refusal == "" && (err != nil || got[0] != c.want) || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s %q: got %d, %v", c.descr, c.data, got[0], err)
		}
	}
}

func TestFortranOrder(t *testing.T) {
	// numpy.arange(12, dtype="u1").reshape(2, 3, 2).tobytes(order="F")
	got, shape, err := decode[float32](array("'|u1'", "True", "2, 3, 2", "\x00\x06\x02\x08\x04\x0a\x01\x07\x03\x09\x05\x0b"))
	if err != nil || !slices.Equal(shape, []int{2, 3, 2}) || !slices.Equal(got, []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}) {
		t.Errorf("got %v, shape %v, %v", got, shape, err)
	}
}

var damaged = map[string][]byte{
	"ends before":           []byte(Magic + "\x01\x00\x40\x00{"),
	"not a .npy":            []byte("1,2,3\n4,5,6\n"),
	"version 9":             []byte(Magic + "\x09\x00"),
	"over the limit":        []byte(Magic + "\x02\x00\xff\xff\xff\x7f"),
	"needs descr":           array("'<f4'", "Maybe", "1,", ""),
	"records":               array("[('a', '<f4')]", "False", "1,", ""),
	"astype":                array("'|O'", "False", "1,", ""),
	`shape "-1,"`:           array("'<f4'", "False", "-1,", ""),
	"impossible shape":      array("'<f4'", "False", "2000000000, 2000000000, 2000000000", ""),
	"after 3 of 4":          array("'|u1'", "False", "2, 2", "abc"),
	"after 1 of 2000000000": array("'|u1'", "True", "2, 1000000000", "a"),
	"one array per file":    array("'|u1'", "False", "1,", "ab"),
	"too large for float32": array("'>f8'", "False", "1,", "\x7f\x00\x00\x00\x00\x00\x00\x00"),
}

func TestDamagedFiles(t *testing.T) {
	for want, file := range damaged {
		if _, _, err := decode[float32](file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestWriterMatchesNumPy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.npy")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	want := []float32{1, -2, 0.1, math.MaxFloat32, math.SmallestNonzeroFloat32, 6}
	w := NewWriter[float32](file, 2)
	for _, err := range []error{binary.Write(w, binary.LittleEndian, want[:4]), binary.Write(w, binary.LittleEndian, want[4:]), w.Finish(), file.Close()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	got, shape, err := ReadFile[float32](path)
	if err != nil || !slices.Equal(got, want) || !slices.Equal(shape, []int{3, 2}) {
		t.Errorf("read back %v, shape %v, %v", got, shape, err)
	}
	header := Magic + "\x01\x00v\x00{'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }" + strings.Repeat(" ", 58) + "\n"
	if data, err := os.ReadFile(path); err != nil || !bytes.HasPrefix(data, []byte(header)) {
		t.Errorf("file is %q, %v, want the header %q", data, err, header)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(array("'<i2'", "True", "2, 1", "abcd"))
	for _, file := range damaged {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		values, shape, err := decode[float32](file)
		count := 1
		for _, length := range shape {
			count *= length
		}
		if err == nil && len(values) != count {
			t.Errorf("%d values for shape %v", len(values), shape)
		}
	})
}
