package table

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

// Whatever encoding/csv can read, the scanner reads alike.
func FuzzScanner(f *testing.F) {
	f.Add("a,\"b\"\"\n,\",\n\n\"\"\n")
	f.Add(strings.Repeat("1,,-é\xac,", 40))
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\r", "") + "\n"
		reference := csv.NewReader(strings.NewReader(text))
		reference.FieldsPerRecord = -1
		want, err := reference.ReadAll()
		if err != nil {
			return
		}
		var got [][]string
		for s := (scanner{text: text, delimiter: ','}); s.text != ""; {
			skipping, blank := s, s.text[0] == '\n'
			skipping.cells = nil
			rec, err := s.next()
			if err != nil || !skipping.skip() || skipping.text != s.text || skipping.line != s.line {
				t.Fatalf("%v; next leaves %q and skip %q", err, s.text, skipping.text)
			}
			if !blank {
				got = append(got, slices.Clone(rec.cells))
			}
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
