package bench

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRaceAlternatesAndWrapsEachTurn(t *testing.T) {
	var log strings.Builder
	sleeper := func(name string) Competitor {
		return Competitor{
			Name: name,
			Loop: func(n int) error {
				log.WriteString(name)
				time.Sleep(time.Duration(n) * turnLength)
				return nil
			},
			Before: func() { log.WriteString("(") },
			After:  func() { log.WriteString(")") },
		}
	}
	// A budget this small gives both the fewest turns, however fast the machine.
	timings, err := Race([]Competitor{sleeper("a"), sleeper("b")}, time.Nanosecond)
	if err != nil {
		t.Fatal(err)
	}
	if want := strings.Repeat("(aa)(bb)", minTurns); !strings.HasSuffix(log.String(), want) {
		t.Errorf("turns were %s, want them to end in %s", &log, want)
	}
	for i, timing := range timings {
		if len(timing.Samples) != minTurns {
			t.Errorf("competitor %d has %d samples, want %d", i, len(timing.Samples), minTurns)
		}
	}
}

func TestRaceNamesTheCompetitorThatFails(t *testing.T) {
	broken := errors.New("broken")
	_, err := Race([]Competitor{{Name: "second", Loop: func(int) error { return broken }}}, time.Millisecond)
	if !errors.Is(err, broken) || !strings.Contains(err.Error(), "second") {
		t.Errorf("got error %v", err)
	}
}

func TestMedian(t *testing.T) {
	odd, even := Timing{Samples: []float64{900, 1, 2}}, Timing{Samples: []float64{4, 900, 1, 2}}
	if odd.Median() != 2 || even.Median() != 3 {
		t.Errorf("medians are %v and %v, want 2 and 3", odd.Median(), even.Median())
	}
	if odd.Samples[0] != 900 {
		t.Error("Median reordered the samples")
	}
}

// replay is an entry that gives the results one after another.
func replay(results ...float64) Entry[float64] {
	out := make([]float64, 1)
	return Entry[float64]{Competitor{Loop: func(int) error {
		out[0], results = results[0], results[1:]
		return nil
	}}, out}
}

func TestCompare(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	got, err := Compare([]Entry[float64]{
		replay(1, 2, inf, nan),
		replay(1, 2, inf, nan),
		replay(1.25, 1.5, inf, nan),
		replay(nan, 2, inf, nan),
		replay(1, 2, inf, 0),
	}, 4)
	if want := []float64{0, 0, 0.5, inf, inf}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and error %v, want %v", got, err, want)
	}

	short := replay(1)
	short.Out = nil
	if _, err := Compare([]Entry[float64]{replay(1), short}, 1); err == nil {
		t.Error("an entry with no output agrees")
	}
}
