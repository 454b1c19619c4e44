package main

import (
	"os"
	"path/filepath"
	"testing"
)

// updated returns what updatePage makes of a page.
func updated(t *testing.T, page string, tables []pageTable, found findings, avx2 bool) (string, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(file, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := updatePage(file, tables, found, avx2, ""); err != nil {
		return "", err
	}
	got, err := os.ReadFile(file)
	return string(got), err
}

func TestAPageKeepsTheFiguresThatWereNotRaced(t *testing.T) {
	columns := []column{span("Span", ourName, runtimeName), {heading: "Lowest"}}
	tables := []pageTable{onBoth("t", "Model", nil, columns,
		pageRow{"whole", "s|later", "a/.*", lowest(ourName, runtimeName)}, pageRow{"part", "s", "b/.*", lowest(ourName, runtimeName)})}
	found := findings{
		{"s", "a/1", against(30)}, {"s", "a/16", against(5)}, {"later", "a/1", against(90)}, {"other", "a/2", against(1)},
		{"s", "b/1", against(20)}, {"s", "b/16", nil},
	}
	page := func(whole string) string {
		return "before\n<!-- t -->\n\n| Model | AVX-512: Span | Lowest | AVX2: Span | Lowest |\n| --- | --: | --: | --: | --: |\n" +
			"| whole | " + whole + " |\n| part | 5 |  |  | 8 |\n\n<!-- end -->\nafter\n"
	}
	const fresh = "**0.50** to 3.00 | **0.50** (a/16)"
	for avx2, want := range map[bool]string{false: fresh + " | 3 | 4", true: "1 | 2 | " + fresh} {
		if got, err := updated(t, page("1 | 2 | 3 | 4"), tables, found, avx2); err != nil || got != page(want) {
			t.Errorf("AVX2 %v: got error %v and\n%s", avx2, err, got)
		}
	}
	for _, page := range []string{"no section", "<!-- unknown -->\n<!-- end -->"} {
		if _, err := updated(t, page, tables, found, false); err == nil {
			t.Errorf("%q is accepted", page)
		}
	}
}

func TestTheManualHasThePageTables(t *testing.T) {
	for _, file := range []string{"../../README.md", "../../docs/performance.md"} {
		page, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := updated(t, string(page), pageTables(), nil, false); err != nil || got != string(page) {
			t.Errorf("%s has other rows or columns: got error %v and\n%s", file, err, got)
		}
	}
	found := blankFindings(parseFlags(nil).suites())
	for i := range found {
		found[i].outcome = outcome{}
	}
	for _, table := range pageTables() {
		for _, r := range table.rows {
			if _, complete := r.line(found); !complete {
				t.Errorf("%s: no race is shown in the row %q", table.marker, r.label)
			}
		}
	}
}
