package table

import (
	"strings"
	"testing"
)

func TestDoubtfulReadingsGetOneWarning(t *testing.T) {
	for text, want := range map[string]string{
		"a,b,c\n1,5,3\n,,\n,,\n4,5,6\n":    "the last on line 4",
		"a\tb\tc\n1\t5\t3\n\t\t\n":         "the last on line 3",
		"\"\",\"\",\"\"\n1,5,3\n":          "the last on line 1",
		"2019,2020,2021\n1.5,2,3\n":        "line 1 is read as data",
		"b,a,see\n1,5,3\n":                 `"b" is read as "a"`,
		"Title,,\n,,\na,b,c\n1,5,3\n\n \n": "",
		"1,2,3\n":                          "",
		"1,2,3\n4,5,6\n":                   "",
		"1,2,4\n1.5,2,3\n":                 "",
		"c,a,b\n1,5,3\n":                   "",
		"a,b,see\n1,5,3\n":                 "",
	} {
		var warnings []string
		opts := Options{Width: 3, Names: []string{"a", "b", "c"}, Warn: func(message string) { warnings = append(warnings, message) }}
		if _, err := readAll[float32](strings.NewReader(text), opts); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if len(warnings) != min(1, len(want)) || !strings.Contains(strings.Join(warnings, ""), want) {
			t.Errorf("%q: got %q, want %q", text, warnings, want)
		}
	}
}
