package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/bench"
)

// A column of a table gives its text for one line, or "" if its competitors took no part.
type column struct {
	heading string
	text    func(line) string
}

// listed makes a column that lists a figure for each race of a line.
func listed(heading string, figure func(outcome) string) column {
	return column{heading, func(l line) string {
		var figures []string
		for _, o := range l.outcomes {
			if f := figure(o); f != "" {
				figures = append(figures, f)
			}
		}
		return strings.Join(figures, ", ")
	}}
}

func timeOf(heading, name string) column {
	return listed(heading, func(o outcome) string {
		if r, ran := o[name]; ran {
			return bench.FormatTime(r.time)
		}
		return ""
	})
}

// ratio is the time of the fastest of others divided by ours, or 0 unless both sides ran.
func (o outcome) ratio(ours string, others ...string) float64 {
	fastest := math.Inf(1)
	for _, name := range others {
		if r, ran := o[name]; ran {
			fastest = min(fastest, r.time)
		}
	}
	if r := fastest / o[ours].time; !math.IsInf(r, 1) {
		return r
	}
	return 0
}

// formatRatio writes a loss in bold, and nothing for 0.
func formatRatio(r float64) string {
	figure := strings.TrimSuffix(bench.FormatRatio(r), "×")
	switch {
	case r == 0:
		return ""
	case strings.HasPrefix(figure, "0"):
		return "**" + figure + "**"
	}
	return figure
}

func ratio(heading, ours string, others ...string) column {
	return listed(heading, func(o outcome) string { return formatRatio(o.ratio(ours, others...)) })
}

// ratios returns the ratio of each race that has one, and its variant. Of a variant that two suites race, the first counts.
func (l line) ratios(ours string, others ...string) (ratios []float64, variants []string) {
	for i, o := range l.outcomes {
		if r := o.ratio(ours, others...); r != 0 && !slices.Contains(variants, l.variants[i]) {
			ratios, variants = append(ratios, r), append(variants, l.variants[i])
		}
	}
	return ratios, variants
}

// span makes a column of the lowest and the highest ratio in a line.
func span(heading, ours string, others ...string) column {
	return column{heading, func(l line) string {
		ratios, _ := l.ratios(ours, others...)
		return strings.Join(slices.Compact([]string{formatRatio(slices.Min(ratios)), formatRatio(slices.Max(ratios))}), " to ")
	}}
}

// lowest gives the lowest ratio in a line, and names the race if it is a loss.
func lowest(ours string, others ...string) func(line) string {
	return func(l line) string {
		ratios, variants := l.ratios(ours, others...)
		figure := formatRatio(slices.Min(ratios))
		if strings.HasPrefix(figure, "**") {
			figure += " (" + variants[slices.Index(ratios, slices.Min(ratios))] + ")"
		}
		return figure
	}
}

func errorOf(heading, name string) column {
	return column{heading, func(l line) string { return worstError(l.outcomes, name) }}
}

// worstError gives a competitor's largest relative error in several races, and the most ids that it missed.
func worstError(outcomes []outcome, name string) string {
	if _, ran := outcomes[0][name]; !ran {
		return ""
	}
	var relative, missed float64
	for _, o := range outcomes {
		relative, missed = max(relative, o[name].deviation.Relative()), max(missed, o[name].missed)
	}
	if missed > 0 {
		return fmt.Sprintf("%s; %.2g%% of items", bench.FormatError(relative), 100*missed)
	}
	return bench.FormatError(relative)
}

// A line holds the races of one subject.
type line struct {
	subject  string
	variants []string
	outcomes []outcome
}

// race runs the cells of st, and notes each outcome in found too.
func (st suite) race(announce func(cell), found findings) ([]line, error) {
	var lines []line
	for _, c := range st.cells {
		announce(c)
		o, err := c.race()
		if err != nil {
			return nil, fmt.Errorf("%s %v: %w", st.name, c, err)
		}
		found.note(st.name, c.String(), o)
		if len(lines) == 0 || lines[len(lines)-1].subject != c.subject {
			lines = append(lines, line{subject: c.subject})
		}
		l := &lines[len(lines)-1]
		l.variants, l.outcomes = append(l.variants, c.variant), append(l.outcomes, o)
	}
	return lines, nil
}

// markdown returns the table of st, without the columns that stayed empty.
func (st suite) markdown(lines []line) string {
	rows := [][]string{{st.subject, st.variant}}
	for _, l := range lines {
		rows = append(rows, []string{l.subject, strings.Join(l.variants, ", ")})
	}
	for _, c := range st.columns {
		if !slices.ContainsFunc(lines, func(l line) bool { return c.text(l) != "" }) {
			continue
		}
		rows[0] = append(rows[0], c.heading)
		for i, l := range lines {
			rows[1+i] = append(rows[1+i], c.text(l))
		}
	}
	return markdownTable(rows, 2)
}

// markdownTable takes the headings and then the rows, in which some cells of labels precede the figures.
func markdownTable(rows [][]string, labels int) string {
	rule := append(slices.Repeat([]string{"---"}, labels), slices.Repeat([]string{"--:"}, len(rows[0])-labels)...)
	var table strings.Builder
	for _, row := range slices.Insert(rows, 1, rule) {
		table.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	return table.String()
}
