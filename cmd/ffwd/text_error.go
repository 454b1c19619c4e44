package main

import (
	"math"

	"github.com/fastforward/fastforward/text"
)

func textErrorMeaning(info text.Info) string {
	return map[text.Task]string{
		text.Embeds:     "1 less the lowest cosine",
		text.Classifies: "the largest change of a score, as a share of the largest score",
		text.Tags:       "the share of texts whose entities change",
	}[info.Task]
}

// textError tells how far some results are from the exact ones.
func textError(info text.Info, got, want results[float32]) float64 {
	var worst, scale float64
	switch info.Task {
	case text.Embeds:
		return 1 - lowestCosine(got, want)
	case text.Classifies:
		for i, x := range want.fields[0].Floats {
			worst, scale = max(worst, math.Abs(float64(got.fields[0].Floats[i]-x))), max(scale, math.Abs(float64(x)))
		}
	case text.Tags:
		for i, entities := range want.labels {
			if scale++; got.labels[i] != entities {
				worst++
			}
		}
	}
	if worst == 0 {
		return 0
	}
	return worst / scale
}

// lowestCosine compares embeddings row by row.
func lowestCosine(got, want results[float32]) float64 {
	lowest, a, b := 1.0, got.fields[0], want.fields[0]
	for at := 0; at < len(a.Floats); at += a.Width {
		var ab, aa, bb float64
		for i := at; i < at+a.Width; i++ {
			x, y := float64(a.Floats[i]), float64(b.Floats[i])
			ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
		}
		if aa+bb != 0 {
			lowest = min(lowest, ab/math.Sqrt(aa*bb))
		}
	}
	return lowest
}
