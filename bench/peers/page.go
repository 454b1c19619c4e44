package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A pageTable is a selection of figures that stands in a Markdown page, between <!-- marker --> and <!-- end -->.
// One run fills either its columns for AVX-512 or those for AVX2.
type pageTable struct {
	marker, subject string // subject heads the labels
	avx512, avx2    []column
	rows            []pageRow
}

// A pageRow shows the cases that match a regular expression, such as "wide/(1|256)", in the suites that match another.
type pageRow struct {
	label, suites, cases string
	text                 func(line) string // for columns that have none of their own
}

// A finding is the outcome of one case of a suite. It is nil until the case has been raced.
type finding struct {
	suite, name string
	outcome
}

type findings []finding

// blankFindings lists every case of the suites.
func blankFindings(suites []suite) (all findings) {
	for _, st := range suites {
		for _, c := range st.cells {
			all = append(all, finding{suite: st.name, name: c.String()})
		}
	}
	return all
}

func (all findings) note(suite, name string, o outcome) {
	all[slices.IndexFunc(all, func(f finding) bool { return f.suite == suite && f.name == name })].outcome = o
}

// line returns the row's cases, or false unless all of them have been raced.
func (r pageRow) line(found findings) (l line, complete bool) {
	suites, cases := regexp.MustCompile("^("+r.suites+")$"), regexp.MustCompile("^("+r.cases+")$")
	for _, f := range found {
		if !suites.MatchString(f.suite) || !cases.MatchString(f.name) {
			continue
		}
		if f.outcome == nil {
			return line{}, false
		}
		l.variants, l.outcomes = append(l.variants, f.name), append(l.outcomes, f.outcome)
	}
	return l, len(l.outcomes) > 0
}

// markdown returns the table. Figures of the other CPU, and of rows that were not raced, come from old.
func (t pageTable) markdown(old string, found findings, avx2 bool) string {
	rows := [][]string{{t.subject}}
	for _, c := range slices.Concat(t.avx512, t.avx2) {
		rows[0] = append(rows[0], c.heading)
	}
	columns, first := t.avx512, 1
	if avx2 {
		columns, first = t.avx2, 1+len(t.avx512)
	}
	for _, r := range t.rows {
		cells := make([]string, len(rows[0]))
		if kept := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(r.label) + ` \| (.*) \|$`).FindStringSubmatch(old); kept != nil {
			copy(cells[1:], strings.Split(kept[1], " | "))
		}
		if l, complete := r.line(found); complete {
			for i, c := range columns {
				if c.text == nil {
					c.text = r.text
				}
				cells[first+i] = c.text(l)
			}
		}
		cells[0] = r.label
		rows = append(rows, cells)
	}
	return markdownTable(rows, 1)
}

var pageSection = regexp.MustCompile(`(?s)<!-- (\w+) -->\n(.*?)<!-- end -->`)

// updatePage rewrites the sections of a Markdown file: its tables, and the one named "setting" unless setting is empty.
func updatePage(file string, tables []pageTable, found findings, avx2 bool, setting string) error {
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if !pageSection.Match(page) {
		return fmt.Errorf("%s has no section from <!-- NAME --> to <!-- end -->", file)
	}
	updated := pageSection.ReplaceAllStringFunc(string(page), func(section string) string {
		parts := pageSection.FindStringSubmatch(section)
		marker, text := parts[1], strings.TrimSpace(parts[2])+"\n"
		switch i := slices.IndexFunc(tables, func(t pageTable) bool { return t.marker == marker }); {
		case i >= 0:
			text = tables[i].markdown(text, found, avx2)
		case marker == "setting":
			text = cmp.Or(setting, text)
		default:
			err = fmt.Errorf("%s: no table is called %q", file, marker)
		}
		return "<!-- " + marker + " -->\n\n" + text + "\n<!-- end -->"
	})
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(updated), 0o666)
}
