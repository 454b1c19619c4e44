//go:build race

package forward

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// The kernels of a plain stack are all assembly, which the detector cannot see into.
func TestTheRaceDetectorSeesCallersSlices(t *testing.T) {
	if name := os.Getenv("FORWARD_TEST_RACE"); name != "" {
		n := newStack(t, seededLayers[float32]([]int{20, 20}, ReLU, ReLU))
		in, out := make([]float32, 20), make([]float32, 20)
		var other sync.WaitGroup
		other.Go(func() {
			if strings.HasSuffix(name, "input") {
				in[7] = 1
			} else if out[7] < 0 {
				t.Error("ReLU gives a negative number")
			}
		})
		run := n.Run
		if strings.HasPrefix(name, "RunFields") {
			run = func(out, in []float32) error {
				return n.RunFields([]Data{Floats("output", out)}, []Data{Floats("input", in)})
			}
		}
		t.Log(run(out, in))
		other.Wait()
		return
	}
	for _, name := range []string{"Run input", "Run output", "RunFields input", "RunFields output"} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "FORWARD_TEST_RACE="+name)
		if report, err := child.CombinedOutput(); err == nil || !strings.Contains(string(report), "DATA RACE") {
			t.Errorf("%s: no race is reported:\n%s", name, report)
		}
	}
}
