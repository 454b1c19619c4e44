package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/table"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// Tolerances that are not numbers.
const (
	notJudged = -1 // the difference is only shown
	notGross  = -2 // see [comparison.grossError]
)

// A labelRule says what a comparison makes of a classifier's labels.
type labelRule int

const (
	ignoreLabels labelRule = iota // a near tie may fall either way on two paths
	showLabels                    // quantisation is meant to change a few
	judgeLabels
)

// A comparison follows the differences between the results of two trials.
type comparison[T dot.Float] struct {
	got, want *trial[T]
	tolerance float64   // as a share of the largest magnitude in each output
	labels    labelRule // where want has them

	rows       int64
	outputs    []deviation
	relabelled int64 // rows whose labels differ
	firstLabel string
}

// A deviation is the worst difference within one output.
type deviation struct {
	largest      float64 // the largest finite magnitude in the reference
	worst        float64 // infinite where values that must be equal are not
	discrete     bool    // the values are ids or text
	changed, all int64   // of those
	row          int64
	column       int // in its field
	field        forward.Field
	got, want    string
}

// place says where the worst difference is, given the names of the columns of a table.
func (d deviation) place(names []string) string {
	if d.field.Axis != "" {
		return fmt.Sprintf("row %d, value %d of %s", d.row+1, d.column+1, cli.Printable(d.field.Name))
	}
	column := d.field.Offset + d.column
	return fmt.Sprintf("row %d, column %d (%s)", d.row+1, column+1, names[column])
}

// share is the worst difference as a share of the largest reference value.
func (d deviation) share() float64 {
	if d.worst == 0 {
		return 0
	}
	return d.worst / d.largest
}

// update takes in one more batch.
func (c *comparison[T]) update(got, want results[T]) {
	if c.outputs == nil {
		c.outputs = make([]deviation, len(want.fields))
	}
	for i := range c.outputs {
		c.compareOutput(&c.outputs[i], &got.fields[i], &want.fields[i])
	}
	if want.labels == nil {
		c.labels = ignoreLabels
	}
	for row, label := range want.labels {
		if c.labels != ignoreLabels && !sameLabel(got.labels[row], label) {
			if c.relabelled++; c.relabelled == 1 {
				c.firstLabel = fmt.Sprintf("row %d: %q instead of %q", c.rows+int64(row)+1, got.labels[row], label)
			}
		}
	}
	c.rows += int64(got.count)
}

func (c *comparison[T]) compareOutput(d *deviation, got, want *batch.Values[T]) {
	note := func(i int, distance float64, gotText, wantText string) {
		d.worst, d.got, d.want = distance, gotText, wantText
		row, column := got.Locate(i)
		d.row, d.column, d.field = c.rows+int64(row), column, got.Field
	}
	d.all += int64(len(got.Floats) + len(got.Ints) + len(got.Texts))
	noteChange := func(i int, gotText, wantText string) {
		if d.changed++; d.changed == 1 {
			note(i, math.Inf(1), gotText, wantText)
		}
	}
	switch d.discrete = got.Type != forward.Float || got.Whole; {
	case !d.discrete:
		for i, x := range want.Floats {
			if magnitude := math.Abs(float64(x)); magnitude <= math.MaxFloat64 {
				d.largest = max(d.largest, magnitude)
			}
			if distance := bench.Distance(float64(got.Floats[i]), float64(x)); distance > d.worst {
				note(i, distance, fmt.Sprint(got.Floats[i]), fmt.Sprint(x))
			}
		}
	case got.Type == forward.Text:
		for i, text := range want.Texts {
			if !sameText(got.Texts[i], text) {
				noteChange(i, strconv.Quote(got.Texts[i]), strconv.Quote(text))
			}
		}
	default:
		for i := range len(got.Ints) + len(got.Floats) {
			if integerText(got, i) != integerText(want, i) {
				noteChange(i, integerText(got, i), integerText(want, i))
			}
		}
	}
}

func integerText[T dot.Float](v *batch.Values[T], i int) string {
	return string(v.AppendNumber(nil, i))
}

// sameText also accepts the form in which "ffwd run" writes got.
func sameText(got, saved string) bool {
	saved = strings.TrimSpace(saved)
	return saved == strings.TrimSpace(got) || saved == strings.TrimSpace(table.Inert(cli.PrintableCell(got)))
}

// sameLabel allows for exporters, which turn the classes 1.0 and True into 1.
func sameLabel(got, saved string) bool {
	if sameText(got, saved) {
		return true
	}
	switch saved = strings.ToLower(strings.TrimSpace(saved)); saved {
	case "true":
		return got == "1"
	case "false":
		return got == "0"
	}
	x, err := strconv.ParseFloat(saved, 64)
	return err == nil && strings.Contains(saved, ".") && strconv.FormatFloat(x, 'f', -1, 64) == got
}

// report adds a line for the worst output and one for the labels, and returns any failure.
func (c *comparison[T]) report(l *cli.Listing, names []string) (failure error) {
	if len(c.outputs) > 0 {
		d := slices.MaxFunc(c.outputs, func(a, b deviation) int { return cmp.Compare(a.share(), b.share()) })
		worst := "all equal"
		if d.worst > 0 {
			worst = fmt.Sprintf("%s: %s instead of %s", d.place(names), d.got, d.want)
		}
		allowed := c.tolerance
		if allowed == notGross {
			allowed, failure = grossError, c.grossError(names)
		} else if allowed != notJudged && !(d.share() <= allowed) {
			failure = errors.New("the outputs differ by more than the tolerance")
		}
		c.addLine(l, c.want.name, allowed != notJudged, failure == nil, fmt.Sprintf("%.2g", d.share()), fmt.Sprint(allowed), worst)
	}
	if c.labels != ignoreLabels {
		changed := fmt.Sprintf("%d of %d", c.relabelled, c.rows)
		if !c.addLine(l, c.want.name+" labels", c.labels == judgeLabels, c.relabelled == 0, changed, "0", cmp.Or(c.firstLabel, "all equal")) {
			failure = cmp.Or(failure, errors.New("the labels differ"))
		}
	}
	return failure
}

// addLine reports whether the line passes, as one that is not judged does.
func (c *comparison[T]) addLine(l *cli.Listing, against string, judged, passes bool, difference, allowed, worst string) bool {
	result := "ok"
	if !judged {
		result, allowed, passes = "-", "-", true
	} else if !passes {
		result = "FAIL"
	}
	l.Addf("%s\t%s\t%s\t%s\t%s\t%s", c.got.name, against, result, difference, allowed, worst)
	return passes
}
