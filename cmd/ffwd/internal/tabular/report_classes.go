package tabular

import (
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/cli"
	"github.com/fastforward/fastforward/train"
)

// decide turns answers into classes. Yes-or-no output i has the classes 2i for no and 2i+1 for yes.
func (j *Job[T]) decide(answers []T) (classes []int) {
	if j.loss == train.CrossEntropy {
		for scores := range slices.Chunk(answers, j.width) {
			classes = append(classes, max(0, slices.Index(scores, slices.Max(scores))))
		}
		return classes
	}
	var threshold T // for logits
	if slices.Min(answers) >= 0 && slices.Max(answers) <= 1 {
		threshold = 0.5
	}
	for i, score := range answers {
		if classes = append(classes, i%j.width*2); score > threshold {
			classes[i]++
		}
	}
	return classes
}

func (j *Job[T]) classNames() (names []string) {
	for i := 0; i < j.width && j.loss != train.CrossEntropy; i++ {
		names = append(names, j.names[i]+": no", j.names[i]+": yes")
	}
	return append(names, j.classes...)
}

// A tally counts, for each class, the rows that have it, that were given it, and both.
type tally struct{ wanted, given, right []int }

func newTally(classes int, want, got []int) tally {
	t := tally{make([]int, classes), make([]int, classes), make([]int, classes)}
	for i := range want {
		t.wanted[want[i]]++
		if t.given[got[i]]++; got[i] == want[i] {
			t.right[want[i]]++
		}
	}
	return t
}

func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}

func (j *Job[T]) reportClasses(s *Summary, t evaluation[T]) (figures []string) {
	names, want := j.classNames(), j.decide(t.want)
	now := newTally(len(names), want, j.decide(t.got))
	j.listClasses(s, t, now)

	// Balanced, each class has the same share in the errors.
	present := float64(len(slices.DeleteFunc(slices.Clone(now.wanted), func(n int) bool { return n == 0 })))
	errors := func(answers []T, balanced bool) []float64 {
		each := make([]float64, len(want))
		for i, class := range j.decide(answers) {
			if class != want[i] && balanced {
				each[i] = float64(len(want)) / present / float64(now.wanted[want[i]])
			} else if class != want[i] {
				each[i] = 1
			}
		}
		return each
	}
	accuracy := func(balanced bool) string {
		return t.beside("%.2f%%", func(answers []T) float64 {
			mean, _ := moments(errors(answers, balanced), 1)
			return max(0, 100*(1-mean))
		})
	}
	baseline := "always to give the commoner answer"
	if j.loss == train.CrossEntropy {
		baseline = fmt.Sprintf("always to answer %.40q", names[j.decide(t.baseline)[0]])
	}
	s.judge(errors(t.got, j.options.Balance), errors(t.baseline, j.options.Balance), baseline)
	j.warnOfMissedClasses(s, now)
	return []string{"mean recall " + accuracy(true), "accuracy " + accuracy(false)}
}

// listClasses gives each class's share, which is also the recall and the precision of guessing in proportion.
func (j *Job[T]) listClasses(s *Summary, t evaluation[T], now tally) {
	heading, tallies := "Class\tRows\tBaseline\tRecall\tPrecision", []tally{now}
	if t.before != nil {
		heading += "\tRecall before\tPrecision before"
		tallies = append(tallies, newTally(len(now.wanted), j.decide(t.want), j.decide(t.before)))
	}
	s.Addf("%s", heading)
	for c, name := range j.classNames() {
		line := fmt.Sprintf("%s\t%d\t%s", cli.Printable(name), now.wanted[c], percent(now.wanted[c], len(t.want)/j.width))
		for _, counts := range tallies {
			line += "\t" + percent(counts.right[c], counts.wanted[c]) + "\t" + percent(counts.right[c], counts.given[c])
		}
		s.Addf("%s", line)
	}
	s.Addf("")
}

// warnOfMissedClasses names the largest class that the model never finds, unless chance could explain that.
func (j *Job[T]) warnOfMissedClasses(s *Summary, t tally) {
	const fewestRows = 5
	missed, rows := -1, fewestRows-1
	for c, wanted := range t.wanted {
		if t.right[c] == 0 && wanted > rows {
			missed, rows = c, wanted
		}
	}
	if missed < 0 {
		return
	}
	warning := fmt.Sprintf("the model finds none of the %d rows of %.40q", rows, j.classNames()[missed])
	if !j.options.Balance {
		warning += "; --balance makes a rare class count as much as a common one"
	}
	s.Warnings = append(s.Warnings, warning)
}
