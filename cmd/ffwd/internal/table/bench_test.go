package table

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/lines"
)

func BenchmarkParse(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name  string
		width int
		cell  func() string
	}{
		{"pixels", 784, func() string { return strconv.Itoa(random.IntN(2) * random.IntN(256)) }},
		{"float32", 784, func() string { return strconv.FormatFloat(random.NormFloat64(), 'g', -1, 32) }},
		{"float64", 784, func() string { return strconv.FormatFloat(random.NormFloat64(), 'g', -1, 64) }},
		{"narrow", 4, func() string { return strconv.FormatFloat(random.NormFloat64(), 'g', -1, 32) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var text []byte
			for i := 1; len(text) < lines.ReadSize/2 || i%c.width != 1; i++ {
				text = append(append(text, c.cell()...), ",\n"[1-min(i%c.width, 1)])
			}
			source, err := Open(bytes.NewReader(text))
			if err != nil {
				b.Fatal(err)
			}
			r, err := NewReader(source, Options{Fields: floats(c.width), Header: WithoutHeader})
			if err != nil {
				b.Fatal(err)
			}
			chunk, err := r.Next(len(text))
			rows := batch.NewRows[float32](floats(c.width), 0)
			b.SetBytes(int64(len(chunk.text.text)))
			for b.Loop() {
				if rows.Resize(0); err == nil {
					err = Parse(rows, chunk)
				}
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
