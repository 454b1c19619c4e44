package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// wantUntouched expects a file from saveText to be as it was, and alone.
func wantUntouched(t *testing.T, path, text string) {
	t.Helper()
	if got := readText(t, path); got != text {
		t.Errorf("the file now holds %.40q", got)
	}
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("its folder holds %v, %v", entries, err)
	}
}

func TestFailedRunKeepsTheOldOutput(t *testing.T) {
	output := saveText(t, "out.csv", "old")
	ffwd(strings.Repeat("1,2,3,4\n", 3000)+"1,2,x,4\n", "run", iris, "-o", output).fails(t, exitFailure, "line 3001, column 3")
	wantUntouched(t, output, "old")
}

func TestOutputCannotReplaceWhatIsRead(t *testing.T) {
	model, input := saveText(t, "model.onnx", readText(t, iris)), saveText(t, "in.csv", "1,2,3,4\n")
	ffwd("", "run", model, input, "-o", input).fails(t, exitUsage, "would replace")
	ffwd("", "run", model, input, "-o", model).fails(t, exitUsage, "would replace")
	wantUntouched(t, input, "1,2,3,4\n")
}

func TestInterruptKeepsTheOldOutput(t *testing.T) {
	output := saveText(t, "out.csv", "old")
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		t.Skip(err)
	}
	cannotSignal := errors.New("this system cannot send an interrupt")
	err = replaceFile(output, func(*os.File) error {
		if self.Signal(os.Interrupt) != nil {
			return cannotSignal
		}
		<-t.Context().Done() // like a read from a silent pipe
		return nil
	})
	if errors.Is(err, cannotSignal) {
		t.Skip(err)
	}
	if !errors.Is(err, errInterrupted) {
		t.Errorf("got %v", err)
	}
	wantUntouched(t, output, "old")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestALostReportDoesNotFailASavedModel(t *testing.T) {
	for _, args := range [][]string{{"quantize", iris, irisInput}, {"train", shop(t), "--target=kind", "--columns=size,city", "--epochs=1"}} {
		var stderr strings.Builder
		model := saveText(t, "model.onnx", "old")
		if status := execute(append(args, "-o", model), &console{nil, fullDisk{}, &stderr}); status != exitSuccess || readText(t, model) == "old" {
			t.Errorf("%s: status %d", args[0], status)
		}
		wantText(t, stderr.String(), "was written, but the report on it was not: no space left")
	}
}
