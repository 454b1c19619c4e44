package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

// BenchmarkTrain times steps of Adam, on batches that go round as in peers/train.py.
// Like that, it reports the fastest round. A step is also given in forward passes.
func BenchmarkTrain(b *testing.B) {
	for _, c := range []struct {
		workload       string
		batch, threads int
	}{{"image", 32, 1}, {"image", 128, 1}, {"image", 512, 1}, {"image", 512, 2}, {"policy", 32, 1}, {"policy", 256, 1}} {
		w := workload(b, c.workload)
		b.Run(fmt.Sprintf("%s/%d/threads=%d", w.Name, c.batch, c.threads), func(b *testing.B) { benchmarkTrain(b, w, c.batch, c.threads) })
	}
}

func benchmarkTrain(b *testing.B, w Workload, batch, threads int) {
	const rows = 4096
	n := workloadNetwork[float32](b, w, forward.WithThreads(threads))
	inputs, outputs := n.Inputs(), n.Outputs()
	inFeed, wantFeed := NewFeed[float32](rows, inputs, w.Zeros), NewFeed[float32](rows, outputs, 0)
	in, want, out, loss := inFeed.Next(), wantFeed.Next(), Aligned[float32](batch*outputs), train.SquaredError
	if w.Output == forward.Softmax {
		loss = train.CrossEntropy
		clear(want)
		for r := range rows {
			want[r*outputs+r%outputs] = 1
		}
	}
	trainer, err := train.New(n, loss, train.AdamW{})
	if err != nil {
		b.Fatal(err)
	}
	// round passes over the rows for as long as a round of train.py lasts, and returns the time of one pass.
	round := func(do func(r int) error) time.Duration {
		start, passes := time.Now(), time.Duration(0)
		for ; time.Since(start) < 150*time.Millisecond; passes++ {
			for r := 0; r < rows; r += batch {
				if err := do(r); err != nil {
					b.Fatal(err)
				}
			}
		}
		return time.Since(start) / passes
	}
	stepping, running := time.Hour, time.Hour
	for b.Loop() {
		stepping = min(stepping, round(func(r int) error {
			_, err := trainer.Step(in[r*inputs:][:batch*inputs], want[r*outputs:][:batch*outputs])
			return err
		}))
		running = min(running, round(func(r int) error { return n.Run(out, in[r*inputs:][:batch*inputs]) }))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rows/stepping.Seconds()/1000, "krows/s")
	b.ReportMetric(float64(stepping)/float64(running), "passes/step")
}
