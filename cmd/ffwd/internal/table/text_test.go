package table

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func readText(t *testing.T, text string, opts Options) *Text {
	t.Helper()
	source, err := Open(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	table, err := ReadText(source, opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestTextColumns(t *testing.T) {
	const text = "Survey\n;size;city;price\n0;1,5; New York;7\n1;;Cobh;1.234\n"
	table := readText(t, text, Options{Find: []string{"Price"}})
	if got := fmt.Sprintf("%q %d %q", table.Names, table.Rows(), table.Cell(0, 1)); got != `["size" "city" "price"] 2 "New York"` {
		t.Errorf("got %s", got)
	}
	for want, at := range map[string][2]int{"1.5 <nil>": {0, 0}, "NaN <nil>": {1, 0}, `0 line 4, column 4 ("price"): "1.234" has a '.'`: {1, 2}} {
		if x, err := table.Number(at[0], at[1]); !strings.HasPrefix(fmt.Sprint(x, err), want) || errors.Is(err, ErrNotNumber) {
			t.Errorf("got %v, %v, want %s", x, err, want)
		}
	}
	if _, err := table.Number(1, 1); !errors.Is(err, ErrNotNumber) {
		t.Errorf("a word gives %v", err)
	}
	if got := readText(t, text, Options{Columns: []string{"city"}, Find: []string{"price"}}).Names; fmt.Sprint(got) != "[city price]" {
		t.Errorf("picked %q", got)
	}
	if table := readText(t, "New York;1\nCobh;2\n", Options{Header: WithoutHeader}); fmt.Sprint(table.Names, table.Rows()) != "[column_1 column_2] 2" {
		t.Errorf("without a header: %q", table.Names)
	}
}
