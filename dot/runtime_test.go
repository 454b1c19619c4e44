package dot

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fastforward/fastforward/internal/race"
)

// The tests here show that assembly hides nothing from the runtime. Most need a process of their own.

const childVariable = "DOT_TEST_CHILD"

// inChild runs body in a new process with more environment, and returns what that prints.
func inChild(t *testing.T, body func(), environment ...string) (string, error) {
	if os.Getenv(childVariable) != "" {
		body()
		t.SkipNow() // the parent judges
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = append(append(os.Environ(), childVariable+"=1"), environment...)
	output, err := child.CombinedOutput()
	return string(output), err
}

func TestRaceDetectorSeesTheCallersSlices(t *testing.T) {
	if !race.Enabled {
		t.Skip("needs -race")
	}
	shared, own, out := make([]float32, 64), make([]float32, 64*64), make([]float32, 64)
	for name, call := range map[string]func(){
		"Product_a":   func() { Product(shared, own[:64]) },
		"Product_b":   func() { Product(own[:64], shared) },
		"ProductOn_a": func() { ProductOn(best, shared, own[:64]) },
		"ProductOn_b": func() { ProductOn(best, own[:64], shared) },
		"Rows_out":    func() { Rows(shared, own, out) },
		"Rows_w":      func() { Rows(out[:1], shared, own[:64]) },
		"Rows_x":      func() { Rows(out, own, shared) },
	} {
		t.Run(name, func(t *testing.T) {
			output, _ := inChild(t, func() {
				done := make(chan struct{})
				go func() {
					shared[63] = 1
					close(done)
				}()
				call()
				<-done
			}, "GORACE=atexit_sleep_ms=0")
			if !strings.Contains(output, "DATA RACE") {
				t.Errorf("no race is reported:\n%s", output)
			}
		})
	}
}

// A collection stops every goroutine, so it never ends beside one that cannot be preempted.
func TestEndlessLoopsCanBePreempted(t *testing.T) {
	if testing.Short() {
		t.Skip("an emulator cannot start another process")
	}
	for name, length := range map[string]int{
		"short": 8, "direct": int(directLength), "through_Go": int(directLength) + 1,
	} {
		t.Run(name, func(t *testing.T) {
			if directLength == 0 {
				t.Skip("there is no assembly")
			}
			if output, err := inChild(t, func() {
				x, started := make([]float64, length), make(chan struct{})
				go func() {
					close(started)
					for {
						x[0] = Product(x, x)
					}
				}()
				<-started
				for range 10 {
					runtime.GC()
				}
			}, "GODEBUG=asyncpreemptoff=1"); err != nil {
				t.Errorf("%v:\n%s", err, output)
			}
		})
	}
}

// The blocks of a single product need no such test: they are part of the order of summation.
func TestOneCallOfRowsDoesLittleWork(t *testing.T) {
	const most, fold = 1 << 16, 64 // elements: some 50 µs from main memory
	for _, n := range []int{1, 3, 64, 1000, 20_000, blockLength} {
		for _, remaining := range []int{1, 2, 1000, 1 << 30} {
			if count := rowsPerCall(n, remaining); count < 1 || count > remaining || count > most/(n+fold) {
				t.Errorf("a call takes %d of %d rows of %d", count, remaining, n)
			}
		}
	}
}

func TestProductIsInlined(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	output, err := exec.Command("go", "build", "-gcflags=-m", "-o", os.DevNull, "./testdata/caller").CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for _, name := range []string{"Product", "productOfFew", "productKernel"} {
		if !regexp.MustCompile(`main\.go:.*inlining call to dot\.` + name + `\[`).Match(output) {
			t.Errorf("%s is not inlined into the caller", name)
		}
	}
}
