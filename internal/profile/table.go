package profile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Table lays profiles of one network side by side. The variant is its path and arithmetic.
func Table(variant string, profiles []Profile) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Each step's share of the time and of the peak (%s, one thread)\n\n", variant)
	lines := []string{"", "step"}
	for _, s := range profiles[0].Steps {
		lines = append(lines, s.Name)
	}
	for _, p := range profiles {
		lines[0], lines[1] = lines[0]+"\t"+p.Title+"\t", lines[1]+"\ttime\tpeak"
		total := 0.0
		for _, s := range p.Steps {
			total += s.Time
		}
		for i, s := range p.Steps {
			lines[2+i] += "\t" + percent(s.Time, total, 1) + "\t" + percent(s.FLOPs, s.Time*p.Peak, 0)
		}
	}
	lines[1] += "\tnode"
	for i, s := range profiles[0].Steps {
		quoted := strconv.Quote(s.Node) // a file's names may hold control characters
		lines[2+i] += "\t" + quoted[1:len(quoted)-1]
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, strings.Join(lines, "\n")) // a strings.Builder never fails
	_ = table.Flush()
	return trailingSpaces.ReplaceAllString(text.String(), "")
}

var trailingSpaces = regexp.MustCompile(`(?m) +$`)

func percent(part, whole float64, decimals int) string {
	if part == 0 || whole == 0 {
		return fmt.Sprintf("%*s", 4+decimals, "-")
	}
	return fmt.Sprintf("%*.*f%%", 3+decimals, decimals, 100*part/whole)
}
