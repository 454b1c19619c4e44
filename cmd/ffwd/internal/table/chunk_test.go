package table

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/forward"
)

func passengers() Options {
	return Options{
		Fields: []forward.Field{
			{Width: 1, Type: forward.Text}, {Width: 1, FillsGaps: true}, {Width: 1, Type: forward.Int}, {Width: 1, Type: forward.Bool},
		},
		Names:      []string{"port", "age", "id", "alone"},
		Categories: map[category.Place]category.Vocabulary{{}: category.NewVocabulary([]string{"Malmö", " New York", "Cobh, \"old\"\nquay"})},
	}
}

// describe reads a table in several ways, which must agree, and shows its fields.
func describe(t *testing.T, text string, opts Options) string {
	t.Helper()
	var first string
	for i, input := range []io.Reader{strings.NewReader(text), strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		rows, warning, err := readRows[float32](input, opts, []int{100, 1, 2}[i])
		var got string
		for _, f := range append(rows.Fields, rows.Kept) {
			got += strings.ReplaceAll(fmt.Sprintf("%v%v%q", f.Floats, f.Ints, f.Texts), "[]", "")
		}
		if got += warning; err != nil {
			got = err.Error()
		}
		if i == 0 {
			first = got
		} else if got != first {
			t.Errorf("%q is %s in one piece, but %s in several", text, first, got)
		}
	}
	return first
}

func TestTypedColumns(t *testing.T) {
	const want = `["Malmö" " New York"][NaN 2.5][9007199254740993 -7][1 0]`
	for _, text := range []string{
		"port,age,id,alone\nMalmö,,9007199254740993,1\n New York,2.5,-7,0\n",
		"Malmö,,9007199254740993,True\nNew York,2.5,-7.0,False\n",
		"Malmö,NA,9007199254740993,TRUE\nNew York,2.5,-7e0,0.0\n",
		"a,b,c,d\nMalmo\u0308 ,nan,9007199254740993,1\nNew York,2.5,-7,0\n",
		"Trips 2024\r\n\r\nID;note;Alone;Age;Port\r\n9007199254740993;1 2 3 4;1;;Malmö\r\n;;;;\r\n-7;5\" x;0;2,5;\"New York\"\r\n",
	} {
		if got := describe(t, text, passengers()); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestFaultyCells(t *testing.T) {
	for row, want := range map[string]string{
		"MALMÖ,1,2,1\nnew-york,1,2,1":    `line 4, column 1 ("port"): the model does not know "MALMÖ", though it knows "Malmö"`,
		",1,2,1":                         `line 4, column 1 ("port"): the cell is empty`,
		"Malm\xf6,1,2,1":                 "is not UTF-8",
		"x,old,2,1":                      `column 2 ("age"): "old" is not a number`,
		"x,1,,1":                         `column 3 ("id"): the cell is empty`,
		"x,1,2.5,1":                      "not a whole number",
		"x,1,9223372036854775808,1":      "too large for int64",
		"x,1,1.09951E+12,1":              "has lost its last digits",
		"x,1,9007199254740992.0,1":       "may have been rounded",
		"x,1,1.234567890123456768e+18,1": "may have been rounded",
		"x,1,2,2":                        "not true, false, 1 or 0",
		"\"x,1,2,1":                      "line 4: a quote is left open",
	} {
		text := "port,age,id,alone\n\"Cobh, \"\"old\"\"\nquay\",1,2,1\n" + row + "\n"
		if got := describe(t, text, passengers()); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want a mention of %s", row, got, want)
		}
	}
}

func TestRowsOfEmptyCells(t *testing.T) {
	gaps := func(width int) Options { return Options{Fields: []forward.Field{{Width: width, FillsGaps: true}}} }
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{"a,b\n,\n1,\n\n,\n", gaps(2), "[NaN NaN 1 NaN NaN NaN]"},
		{"a,b,c\n1,,\n", gaps(3), "[1 NaN NaN]"},
		{",\n1,2\n", gaps(2), "[NaN NaN 1 2]"},
		{",\n", gaps(2), "[NaN NaN]"},
		{"a\n\"\"\n1\n", gaps(1), "[NaN 1]"},
		{"a\n\n1\n", gaps(1), "[1]rows of empty cells were skipped, the last on line 2"},
		{"a,b\n,\n1,2\n,\n", Options{Fields: floats(2)}, "[1 2]rows of empty cells were skipped, the last on line 4"},
		{"Title,\n,\na,b\n1,2\n\n \n", Options{Fields: floats(2)}, "[1 2]"},
	} {
		if got, _, _ := strings.Cut(describe(t, c.text, c.opts), ";"); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestKeptColumns(t *testing.T) {
	opts := Options{Fields: floats(2), Names: []string{"user", "x"}, Keep: []string{"note", "id"}}
	for text, want := range map[string]string{
		"a,id,b,note\n1,007,2,\"one,\n two\"\n3,1e3,4,\n": `[1 2 3 4]["one,\n two" "007" "" "1e3"]`,
		"id,a,note\n1,2,3\n":                              "names 1 column besides those kept",
		"a,b,note\n1,2,3\n":                               `no column is named "id"`,
	} {
		if got := describe(t, text, opts); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	opts.Keep = []string{"user"}
	if got := describe(t, "x,user\n5,01\n", opts); got != `[1 5]["01"]` {
		t.Errorf("an input that is also kept: got %s", got)
	}
}

func TestNumberedNamesShowTheDelimiter(t *testing.T) {
	opts := Options{
		Fields: []forward.Field{{Width: 1}, {Width: 1, Type: forward.Text}},
		Names:  []string{"input_0", "input_1"}, BareNames: []string{"0", "1"},
	}
	if got := describe(t, "0;1;y\n0,5;7;10\n1,5;8;2,0\n", opts); got != `[0.5 1.5]["7" "8"]` {
		t.Errorf("got %s", got)
	}
}

func TestHeaderOverTextAlone(t *testing.T) {
	opts := Options{Fields: []forward.Field{{Width: 1, Type: forward.Text}}, Names: []string{"city"}}
	for text, want := range map[string]string{
		"City\nNew York\n": `["New York"]`,
		"town\nNew York\n": "--header or --no-header",
	} {
		if got := describe(t, text, opts); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
