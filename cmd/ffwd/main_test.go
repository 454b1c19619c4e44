package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/onnx"
)

const (
	iris         = "../../examples/iris/model.onnx"
	irisInput    = "../../examples/iris/input.csv"
	irisExpected = "../../examples/iris/expected.csv"
	models       = "../../testdata/models/"
	production   = "../../testdata/production/"
	stateDict    = models + "safetensors_named/model.safetensors"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func ffwd(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := execute(args, &console{strings.NewReader(stdin), &stdout, &stderr})
	return outcome{status, stdout.String(), stderr.String()}
}

// succeeds returns standard output, which must be all that was printed.
func (o outcome) succeeds(t *testing.T) string {
	t.Helper()
	if o.status != exitSuccess || o.stderr != "" {
		t.Fatalf("got %+v", o)
	}
	return o.stdout
}

func (o outcome) fails(t *testing.T, status int, mention string) {
	t.Helper()
	if o.status != status || !strings.Contains(o.stderr, mention) {
		t.Errorf("got %+v, want status %d and a mention of %q", o, status, mention)
	}
}

// wantText ignores the width of gaps, which depends on the other lines.
func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// saveText writes a file in a folder of its own.
func saveText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHelpAndVersion(t *testing.T) {
	wantText(t, ffwd("", "--help").succeeds(t), "Examples:", "ffwd run model.onnx", "ffwd bench")
	wantText(t, ffwd("", "run", "--help").succeeds(t), "Examples:", "--columns", "--activations")
	wantText(t, ffwd("", "--version").succeeds(t), "ffwd ")
}

func TestWrongUsage(t *testing.T) {
	for mention, args := range map[string][]string{
		"--help":                {},
		"<model>":               {"run"},
		"--fast":                {"run", iris, "--fast"},
		"at least 1":            {"run", iris, "--threads=0"},
		"sse":                   {"run", iris, "--path=sse"},
		"not one of":            {"run", iris, "--delimiter=x"},
		"the model needs 4":     {"run", iris, "--columns=a,b"},
		"states its own":        {"run", iris, "--activations=relu"},
		"with --activations":    {"run", stateDict},
		"unknown activation":    {"run", stateDict, "--activations=relu,,relu"},
		"int4":                  {"run", iris, "--quantize=int4"},
		"--keep needs":          {"run", iris, "--keep=id", "-o", "out.npy"},
		"--tolerance":           {"check", iris, "--tolerance=nan"},
		"only one of the files": {"check", iris, "-", "-"},
	} {
		got := ffwd("", args...)
		got.fails(t, exitUsage, mention)
		if got.stdout != "" {
			t.Errorf("%v printed %q", args, got.stdout)
		}
	}
}

func TestCPU(t *testing.T) {
	text := ffwd("", "cpu").succeeds(t)
	wantText(t, text, "Processor", "generic usable", "off: ")
	if strings.Count(text, "chosen") != 1 {
		t.Errorf("want one chosen path in:\n%s", text)
	}
}

func TestInspect(t *testing.T) {
	wantText(t, ffwd("", "inspect", iris).succeeds(t), "float32", "setosa, versicolor, virginica", "X 0 4", "dense+relu 4 16 80")
	wantText(t, ffwd("", "inspect", models+"safetensors_bfloat16/model.safetensors", "--activations=clip(0,6), linear").succeeds(t),
		"bfloat16, run in float32", "clip", "total 163")
	wantText(t, ffwd("", "inspect", production+"table_full/model.onnx").succeeds(t), "age 0 1 float, may be missing", "deck 2 1 int", "port 3 1 text")
}

func TestNamesFromAModelStayText(t *testing.T) {
	// Of the same length, so that the file stays valid.
	model := saveText(t, "model.onnx", strings.NewReplacer("setosa", "=1+2+3", "virginica", "\x1b[2J\u202eab").Replace(readText(t, iris)))
	table := ffwd("", "run", model, irisInput).succeeds(t)
	wantText(t, table, `label,'=1+2+3,versicolor,\x1b[2J\u202eab`, ` '=1+2+3,0.99`)
	if text := table + ffwd("", "inspect", model).succeeds(t) + ffwd("", "inspect", "\x1b.onnx").stderr; strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("control characters in %q", text)
	}
}

func scratchModel(t *testing.T) string { return filepath.Join(t.TempDir(), "model.onnx") }

func saveNetwork(t *testing.T, network *forward.Network[float32], err error) string {
	t.Helper()
	path := scratchModel(t)
	if err == nil {
		err = onnx.Save(path, network)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
