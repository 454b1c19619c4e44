package table

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

func floats(width int) []forward.Field { return []forward.Field{{Width: width}} }

// readRows reads in chunks of the given number of lines. After an error it has the rows before it.
func readRows[T dot.Float](input io.Reader, opts Options, limit int) (rows *batch.Rows[T], warning string, err error) {
	rows = batch.NewRows[T](opts.Fields, len(opts.Keep))
	text, err := lines.Decode(input)
	if err != nil {
		return rows, "", err
	}
	source, err := Open(text)
	if err != nil {
		return rows, "", err
	}
	r, err := NewReader(source, opts)
	for err == nil {
		var chunk Chunk
		if chunk, err = r.Next(limit); errors.Is(err, io.EOF) {
			return rows, strings.Join(r.Warnings(), "\n"), nil
		} else if err == nil {
			err = Parse(rows, chunk)
		}
	}
	return rows, "", err
}

func readAll[T dot.Float](input io.Reader, opts Options) ([]T, error) {
	rows, _, err := readRows[T](input, opts, 3)
	return rows.Fields[0].Floats, err
}

func utf16(order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

// savedForms all hold the rows (1.5, -2, 3) and (4, 0.125, 600).
var savedForms = map[string]struct {
	text string
	opts Options
}{
	"plain":                    {text: "1.5,-2,3\n4,0.125,600\n"},
	"header":                   {text: "a,b,c\n1.5,-2,3\n4,0.125,600"},
	"byte-order mark":          {text: "\ufeff1.5,-2,3\n4,0.125,600\n"},
	"UTF-16 from Excel":        {text: utf16(unicode.LittleEndian, "a\tb\tc\r\n1.5\t-2\t3\r\n4\t0.125\t600\r\n")},
	"big-endian UTF-16":        {text: utf16(unicode.BigEndian, "1.5,-2,3\n4,0.125,600\n")},
	"Latin-1 header":           {text: "gr\xf6\xdfe,b,c\n1.5,-2,3\n4,0.125,600\n"},
	"carriage returns":         {text: "a,b,c\r1.5,-2,3\r4,0.125,600\r"},
	"doubled line endings":     {text: "a,b,c\r\r\n1.5,-2,3\r\r\n4,0.125,600\r\r\n"},
	"semicolons":               {text: "a;b;c\n1.5;-2;3\n4;0.125;600\n"},
	"decimal commas":           {text: "1,5;-2;3\n4;0,125;6,0E+02\n"},
	"quoted commas":            {text: "\"1,5\",-2,3\n4,\"0,125\",600\n"},
	"tabs and commas":          {text: "1,500\t-2\t3\n4\t0,125\t600\n"},
	"bars":                     {text: "a|b|c\n1.5|-2|3\n4|0.125|600\n"},
	"Excel's hint":             {text: "sep=;\n1,5;-2;3\n4;0,125;600\n"},
	"quotes":                   {text: "\"a, cm\",\"b\nkg\",\"c\"\n\"1.5\",\"-2\", \"3\" \n\"4\",\"0.125\",\"600\"\n"},
	"spaces":                   {text: " a , b , c\n 1.5 , -2 ,\u00a03\n4, .125, +600. \n"},
	"empty rows":               {text: "\n,,\na,b,c\n\n1.5,-2,3\n  \n,,\n4,0.125,600\n\n\t\n"},
	"trailing delimiters":      {text: "a,b,c,\n1.5,-2,3,\n4,0.125,600,\n"},
	"title":                    {text: "Run \"B\"\nExported,2024\n\na,b,c\n1.5,-2,3\n4,0.125,600\n"},
	"padded title":             {text: "Survey, spring;;\n;;\na;b;c\n1,5;-2;3\n4;0,125;600\n"},
	"pandas index":             {text: ",a,b,c\n0,1.5,-2,3\n1,4,0.125,600\n"},
	"pandas index twice":       {text: ",Unnamed: 0,a,b,c\nx,0,1.5,-2,3\ny,1,4,0.125,600\n"},
	"pandas defaults":          {text: "Title\n,0,1,2\n0,1.5,-2,3\n1,4,0.125,600\n"},
	"savetxt":                  {text: "1.500000000000000000e+00 -2.000000000000000000e+00 3.0e+00\n4.0e+00 1.25e-01 6.0e+02\n"},
	"savetxt comments":         {text: "# a b c\n   1.5   -2   3\n     4 0.125 600\n# the end\n"},
	"hexadecimal":              {text: "0x1.8p+0,-0x1p1,0X1.8P1\n4,0x1p-3,600\n"},
	"semicolons under numbers": {"0;1;y\n1,5;-2,0;3,0\n4,0;0,125;600,0\n", Options{Header: WithHeader}},
	"respelt names":            {"2nd,id,size (cm),größe+1\n3,x,1.5,-2\n600,y,4,0.125\n", Options{Names: []string{"size__cm_", "größe+1", "_2nd"}}},
	"respelt alike":            {"a $,a €,c\n1.5,-2,3\n4,0.125,600\n", Options{Names: []string{"a__", "a__1", "c"}}},
	"names alike but for case": {"t,time,c\n1.5,-2,3\n4,0.125,600\n", Options{Names: []string{"t", "T", "c"}}},
	"respelt in two cases":     {"c,t 1,T 1\n3,-2,1.5\n600,0.125,4\n", Options{Names: []string{"T_1", "t_1", "c"}}},
	"counting header":          {"0,1,2\n1.5,-2,3\n4,0.125,600\n", Options{Header: WithHeader}},
	"years as names":           {"Title\nage,2020,2021\n1.5,-2,3\n4,0.125,600\n", Options{Header: WithHeader}},
	"commented header":         {"# a,b,c\n1.5,-2,3\n4,0.125,600\n", Options{Header: WithHeader}},
	"settled mark":             {"1,500\t-2\t3\n4\t125e-3\t600\n", Options{Decimal: ','}},
	"model's names":            {"c,id,a,b\n3,x,1.5,-2\n600,y,4,0.125\n", Options{Names: []string{"a", "b", "c"}}},
	"numbered classes":         {"label,0,1,2\n2,1.5,-2,3\n2,4,0.125,600\n", Options{Names: []string{"0", "1", "2"}}},
	"numbered inputs":          {"2,target,0,1\n3,0,1.5,-2\n600,1,4,0.125\n", Options{Names: []string{"x0", "x1", "x2"}, BareNames: []string{"0", "1", "2"}}},
	"numbers alone":            {"2,0,1\n3,1.5,-2\n600,4,0.125\n", Options{Names: []string{"x0", "x1", "x2"}, BareNames: []string{"0", "1", "2"}, Header: WithHeader}},
	"other names":              {"x,y,z\n1.5,-2,3\n4,0.125,600\n", Options{Names: []string{"a", "b", "c"}}},
	"named by position":        {"yes,1.5,-2,no,3\nno,4,0.125,no,600\n", Options{Names: []string{"column_2", "column_3", "column_5"}}},
	"those alone":              {"1.5,-2,3\n4,0.125,600\n", Options{Names: []string{"column_2", "column_3", "column_5"}}},
	"picked by position":       {"3;1.5;-2;a\n600;4;0.125;b\n", Options{Columns: []string{"column_2", "column_3", "column_1"}, Header: WithoutHeader}},
	"picked":                   {"Title\nid,c,a,b,note\n# 1,3,1.5,-2,1 2 3 4 5\n#2,600,4,0.125,\n", Options{Columns: []string{"a", "b", "c"}}},
	"picked in any case":       {"C,A,b,B\n3,1.5,-2,9\n600,4,0.125,9\n", Options{Columns: []string{"a", "b", "c"}}},
	"picked by number":         {"2,0,1\n3,1.5,-2\n600,4,0.125\n", Options{Columns: []string{"0", "1", "2"}}},
	"picked from savetxt":      {"# c a b\n3 1.5 -2\n600 4 0.125\n", Options{Columns: []string{"a", "b", "c"}}},
	"picked from comment":      {"# c,a,b\n3,1.5,-2\n600,4,0.125\n", Options{Columns: []string{"a", "b", "c"}}},
}

func TestEverySavedFormGivesTheSameRows(t *testing.T) {
	want := []float32{1.5, -2, 3, 4, 0.125, 600}
	for name, form := range savedForms {
		form.opts.Fields = floats(3)
		for _, source := range []io.Reader{strings.NewReader(form.text), iotest.OneByteReader(strings.NewReader(form.text))} {
			if got, err := readAll[float32](source, form.opts); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %v, %v", name, got, err)
			}
		}
	}
}

func TestSmallTables(t *testing.T) {
	for _, c := range []struct {
		text string
		opts Options
		want []float64
	}{
		{"sepal length\n1\n2.5\n", Options{Fields: floats(1)}, []float64{1, 2.5}},
		{",x\n0,7\n1,8\n", Options{Fields: floats(1)}, []float64{7, 8}},
		{"1,5\n2\n", Options{Fields: floats(1), Delimiter: ';'}, []float64{1.5, 2}},
		{"0,1\n1,0\n", Options{Fields: floats(2), Header: WithoutHeader}, []float64{0, 1, 1, 0}},
		{"1,234;5,678\n", Options{Fields: floats(2)}, []float64{1.234, 5.678}},
		{"inf,-inf\n", Options{Fields: floats(2)}, []float64{math.Inf(1), math.Inf(-1)}},
		{"a,b\n", Options{Fields: floats(2)}, nil},
		{"a\tb\n", Options{Fields: floats(2)}, nil},
	} {
		if got, err := readAll[float64](strings.NewReader(c.text), c.opts); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q: got %v, %v, want %v", c.text, got, err, c.want)
		}
	}
}

func TestMistakesAreRefusedWithTheirPlace(t *testing.T) {
	three, one := Options{Fields: floats(3)}, Options{Fields: floats(1)}
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{"", three, "no rows"},
		{"PK\x03\x04\x00", three, "not a text table"},
		{"a,b,c\r\n1,2,3\r\n\r\n4,,6\r\n", three, `line 4, column 2 ("b"): the cell is empty`},
		{"1\t\t3\n4\t5\t6\n", three, "line 1, column 2: the cell is empty"},
		{",2,3\n4,5,6\n", three, "line 1, column 1: the cell is empty"},
		{",0,1\n4,5,6\n", three, "line 1, column 1: the cell is empty"},
		{"x\n1\n\"\"\n2\n", one, `line 3, column 1 ("x"): the cell is empty`},
		{"1,two,3\n4,5,6\n", three, `line 1, column 2: "two" is not a number (if this line is a header, pass --header)`},
		{"one,two,3\n4,5,6\n", three, "line 1, column 1"},
		{"NA,NA,NA\n4,5,6\n", three, "line 1, column 1"},
		{"1.5x\n2\n", one, "line 1, column 1"},
		{"a,b,c\nx,y,z\n4,5,6\n", three, "line 2, column 1"},
		{"a,b,c\noops\n4,5,6\n", three, "line 2, column 2"},
		{"1;2;3\n4,5,6\n7,8,9\n", three, "line 1"},
		{"1,3,2\n#N/A,5,6\n", three, "line 2, column 1"},
		{"1,3,2\n4,5,2024_01\n", three, "line 2, column 3"},
		{"1,3,2\n4,5,1e39\n", three, "too large for float32"},
		{"1,2\n4,5,6\n", three, "line 1, column 3: the row has 2 columns instead of 3"},
		{"1,2,3\n4,5,6,7\n", three, "line 2, column 4: the row has 4 columns instead of 3"},
		{"1,2\",3\n4,5,6\n", three, "line 1, column 2"},
		{"1,2,3\n4,\"5,6\n7,8,9\n", three, "line 2"},
		{",a,b\n0,1,2\n", three, "names 2 columns, but the model needs 3"},
		{"a,b\n1,2,3\n", three, "names 2 columns"},
		{"id,a,b,c\n0,1,2,3\n", three, `--columns from "id", "a", "b", "c"`},
		{"1,2,3\n4,\"5\"x,6\n", three, "line 2, column 2: text follows a closing quote"},
		{strings.Repeat("1;2;2\n", 300) + "1,5;2;3\n1;2;3\n1;2;3\n1.5;2;3\n", three, "line 304, column 1"},
		{strings.Repeat("1;2;2\n", 300) + "1.234;2;3\n1.5;2;3\n", three, "line 301, column 1: \"1.234\" is ambiguous"},
		{"b,a,see\n1,5,3\n", Options{Fields: floats(3), Names: []string{"a", "b", "c"}}, `it lacks "c"`},
		{"a,b,price\n1,5,3\n", Options{Fields: floats(3), Names: []string{"a", "b", "c"}}, `it lacks "c"`},
		{"0,1,y\n1,5,3\n", Options{Fields: floats(3), Names: []string{"x0", "x1", "x2"}, BareNames: []string{"0", "1", "2"}, Header: WithHeader}, `it lacks "2"`},
		{"b,a\n1,5\n", Options{Fields: floats(3), Names: []string{"a", "b", "c"}}, `it lacks "c"`},
		{"1.234;2;3\n", three, "--decimal=point"},
		{"1,234\t2\t3\n", three, "--decimal=comma"},
		{"1.234;2,5;3\n", three, "decimal mark is ','"},
		{"\"1,234.5\",2,3\n", three, "thousands separator"},
		{"1,5\n2,5\n", one, "--delimiter"},
		{"a,b\n1,2\n", Options{Fields: floats(1), Columns: []string{"c"}}, `no column is named "c": the header has "a", "b"`},
		{"a,a\n1,2\n", Options{Fields: floats(1), Columns: []string{"a"}}, "both named"},
		{"id,a\n# 1,2\n# 2,\n", Options{Fields: floats(1), Columns: []string{"a"}}, "line 3, column 2"},
		{"a,note\n1,\n2,5,\n", Options{Fields: floats(1), Columns: []string{"a"}}, "line 3, column 3"},
	} {
		if got, err := readAll[float32](strings.NewReader(c.text), c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, %v, want a mention of %q", c.text, got, err, c.want)
		}
	}
}

func TestOverlongRowsAreRefused(t *testing.T) {
	start := strings.Repeat("1\n", 300)
	for want, rest := range map[string]string{
		"line 301: longer than the limit of 4 MiB": strings.Repeat("1", maxLineSize+2),
		"quote left open":                          `"` + strings.Repeat(strings.Repeat("1", 1023)+"\n", 3*maxLineSize/1024),
	} {
		if _, err := readAll[float32](strings.NewReader(start+rest), Options{Fields: floats(1)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mention of %q", err, want)
		}
	}
}

func TestReadFailureIsNotTheEnd(t *testing.T) {
	broken := errors.New("broken")
	source := io.MultiReader(strings.NewReader(strings.Repeat("1,2\n", 300)+"1,2"), iotest.ErrReader(broken))
	if _, err := readAll[float32](source, Options{Fields: floats(2)}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

// Whatever precedes it, a valid last row is either read or the table is refused.
func FuzzReader(f *testing.F) {
	for _, form := range savedForms {
		f.Add(form.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := readAll[float64](strings.NewReader("a,b,c\n"+text+"\n7,8,9\n"), Options{Fields: floats(3), Delimiter: ','})
		if err == nil && (len(got) < 3 || !slices.Equal(got[len(got)-3:], []float64{7, 8, 9})) {
			t.Errorf("lost the last row: %v", got)
		}
		for _, opts := range []Options{{Fields: floats(3)}, {Fields: floats(1), Header: WithHeader}, {Fields: floats(1), Columns: []string{"a"}}} {
			if got, err := readAll[float64](strings.NewReader(text), opts); err == nil && len(got)%opts.width() != 0 {
				t.Errorf("%d values in rows of %d", len(got), opts.width())
			}
		}
	})
}
