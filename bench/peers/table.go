package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fastforward/fastforward/bench"
)

// A column of a table gives its text for the outcomes of one line, or "" if its competitors took no part.
type column struct {
	heading string
	text    func([]outcome) string
}

// listed makes a column that lists a figure for each race of a line.
func listed(heading string, figure func(outcome) string) column {
	return column{heading, func(line []outcome) string {
		var figures []string
		for _, o := range line {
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

// ratio makes a column of ratios, with the losses in bold.
func ratio(heading, ours string, others ...string) column {
	return listed(heading, func(o outcome) string {
		r := o.ratio(ours, others...)
		figure := strings.TrimSuffix(bench.FormatRatio(r), "×")
		switch {
		case r == 0:
			return ""
		case strings.HasPrefix(figure, "0"):
			return "**" + figure + "**"
		}
		return figure
	})
}

func errorOf(heading, name string) column {
	return column{heading, func(line []outcome) string { return worstError(line, name) }}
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

// race runs the cells of st.
func (st suite) race(announce func(cell)) ([]line, error) {
	var lines []line
	for _, c := range st.cells {
		announce(c)
		o, err := c.race()
		if err != nil {
			return nil, fmt.Errorf("%s %v: %w", st.name, c, err)
		}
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
	rows := [][]string{{st.subject, st.variant}, {"---", "---"}}
	for _, l := range lines {
		rows = append(rows, []string{l.subject, strings.Join(l.variants, ", ")})
	}
	for _, c := range st.columns {
		if !slices.ContainsFunc(lines, func(l line) bool { return c.text(l.outcomes) != "" }) {
			continue
		}
		rows[0], rows[1] = append(rows[0], c.heading), append(rows[1], "--:")
		for i, l := range lines {
			rows[2+i] = append(rows[2+i], c.text(l.outcomes))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		table.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	return table.String()
}
