package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestWholeNumbersInOrderMayBeAHeader(t *testing.T) {
	for text, ambiguous := range map[string]bool{
		"450,550,650,850\n0.1,0.3,0.2,0.4\n":           true,
		"450,550,650,850\n9,3,7,1\n1,2,3,4\n5,9,2,6\n": true,
		"2023,2022,2020,2019\n1.5,2,3,4\n":             true,
		"0,1,2,3\n5.1,3.5,1.4,0.2\n":                   true,
		"0,1\n0.5,2\n":                                 true,
		"0\n0.5\n":                                     true,
		"7\n0.5\n":                                     false,
		"1,2,3,4\n":                                    false,
		"1,2,3,4\n8,7,6,5\n":                           false,
		"156,121\n73,75\n9,9\n":                        false,
		"1,2,2,4\n1.5,2,3,4\n":                         false,
		"1,3,2,4\n1.5,2,3,4\n":                         false,
		"1.0,2.0,3.0,4.0\n1.5,2,3,4\n":                 false,
	} {
		first, _, _ := strings.Cut(text, "\n")
		opts, lines := Options{Fields: floats(strings.Count(first, ",") + 1)}, strings.Count(text, "\n")
		for header, want := range map[Header]int{DetectHeader: lines, WithoutHeader: lines, WithHeader: lines - 1} {
			opts.Header = header
			rows, _, err := readRows[float32](strings.NewReader(text), opts, 2)
			if ambiguous && header == DetectHeader {
				if !strings.Contains(fmt.Sprint(err), "--header or --no-header") {
					t.Errorf("%q: got %v", text, err)
				}
			} else if err != nil || rows.Count != want {
				t.Errorf("%q with header %d: got %d rows, %v", text, header, rows.Count, err)
			}
		}
	}
}
