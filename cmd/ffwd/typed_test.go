package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/forward"
)

// echoModel returns an integer as it is, and a float unless it is negative.
func echoModel(t *testing.T) string {
	t.Helper()
	g := forward.NewGraphOf[float32](forward.Field{Name: "id", Width: 1, Type: forward.Int}, forward.Field{Name: "x", Width: 1})
	network, err := g.BuildOutputs([]forward.Output{
		{Name: "same_id", Value: g.Combine(forward.Add, g.Field("id"), g.Integers(0))},
		{Name: "size", Value: g.Apply(forward.ReLU, g.Field("x"))},
	})
	return saveNetwork(t, network, err)
}

func TestTypedModelsAgreeWithPython(t *testing.T) {
	for _, name := range []string{"id_equal", "id_hashed", "id_returned", "policy_dqn_one_hot", "rec_dlrm", "table_basic", "table_full"} {
		dir := production + name
		wantText(t, ffwd("", "check", dir+"/model.onnx", dir+"/input.csv", dir+"/output.npy").succeeds(t), "generic expected ok")
	}
}

func TestIntegersStayExact(t *testing.T) {
	model, rows := echoModel(t), "9223372036854775807,0.5\n-9007199254740993,2\n"
	if got := ffwd("id,x\n"+rows, "run", model).succeeds(t); got != "same_id,size\n"+rows {
		t.Errorf("got %q", got)
	}
	output := filepath.Join(t.TempDir(), "out.npy")
	ffwd("id,x\n"+rows, "run", model, "-o", output).fails(t, exitFailure, `line 2: the output "same_id" is 9223372036854775807`)
	if _, err := os.Stat(output); err == nil {
		t.Error("a rounded array was written")
	}

	ffwd("id,x\n"+rows, "run", model, "--select=same_id", "-o", output).succeeds(t)
	array := readText(t, output)
	if want := binary.LittleEndian.AppendUint64(nil, 1<<64-9007199254740993); !strings.Contains(array, "'<i8'") || !strings.HasSuffix(array, string(want)) {
		t.Errorf("the array is %q", array)
	}
	// The same two integers, as one row of input.
	got := ffwd(strings.Replace(array, "(2, 1)", "(1, 2)", 1), "run", model).succeeds(t)
	wantText(t, got, "9223372036854775807,0")

	ffwd("16777217,0.5\n", "run", model, "-o", output).succeeds(t)
	wantText(t, ffwd(readText(t, output), "run", model).succeeds(t), "16777217,0.5")
}

func TestPositionInARowWithNaN(t *testing.T) {
	got := ffwd(strings.Repeat("nan,", 23)+"nan\n", "run", production+"rec_top_k/model.onnx", "--select=getitem_1").succeeds(t)
	wantText(t, got, "NaN,NaN,NaN,NaN,NaN")
}

func TestEmptyCellsAreMissingOnlyWhereTheModelFillsGaps(t *testing.T) {
	model, header := production+"table_basic/model.onnx", "age,fare,ticket,port\n"
	if got, want := ffwd(header+",,single,Cobh\n", "run", model).succeeds(t), ffwd(header+"nan,nan,single,Cobh\n", "run", model).succeeds(t); got != want || strings.Contains(got, "NaN") {
		t.Errorf("got %q, want %q", got, want)
	}
	ffwd(header+"1,2,,Cobh\n", "run", model).fails(t, exitFailure, `line 2, column 3 ("ticket"): the cell is empty`)
	ffwd("5.1,,1.4,0.2\n", "run", iris).fails(t, exitFailure, "the cell is empty")
}

func TestKeptColumnsStayText(t *testing.T) {
	got := ffwd("note,x,code,id\n\"=1+1, or\nso\",2,007,5\n\x1b[2J,3,1e3,6\n", "run", echoModel(t), "--keep=code,note").succeeds(t)
	if want := "code,note,same_id,size\n007,\"'=1+1, or\nso\",5,2\n1e3,\\x1b[2J,6,3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantText(t, ffwd("a,id,b,c,d\n5.1,A7,3.5,1.4,0.2\n", "run", iris, "--keep=id").succeeds(t), "id,label,setosa", "A7,setosa,0.99")
}

func TestSelectedOutputs(t *testing.T) {
	if got := ffwd("id,x\n7,0.5\n", "run", echoModel(t), "--select=size,same_id").succeeds(t); got != "size,same_id\n0.5,7\n" {
		t.Errorf("got %q", got)
	}
	dir := production + "policy_sampled/"
	ffwd("", "run", dir+"model.onnx", dir+"input.npy").fails(t, exitFailure, "--select")
	wantText(t, ffwd("", "run", dir+"model.onnx", dir+"input.npy", "--select=best").succeeds(t), "best")
}

func TestCategoriesThatAreNumbers(t *testing.T) {
	g := forward.NewGraphOf[float32](forward.Field{Name: "zip", Width: 1, Type: forward.Text}, forward.Field{Name: "floor", Width: 1, Type: forward.Text})
	network, err := g.Build(g.Concat(g.Encode(g.Field("zip"), []string{"98125", "2"}, false), g.Encode(g.Field("floor"), []string{"1.0", "2.0", "2.5"}, false)))
	model := saveNetwork(t, network, err)
	wantText(t, ffwd("zip,floor\n98125.0,1\n2.0,2\n98125.5,2.5\n", "run", model).succeeds(t), "0,0 1,1 -1,2")

	// A value that only another column knows does not count.
	got := ffwd("zip,floor\n"+strings.Repeat("2.5,1\n", 20), "run", model)
	got.fails(t, exitSuccess, `line 2, column 1 ("zip"): the model knows neither "2.5" nor any other of the 20 values`)
	ffwd("zip,floor\n"+strings.Repeat("2.5,1\n", 20)+"2,1\n", "run", model).succeeds(t)
}

func TestMarksForMissingValues(t *testing.T) {
	model, header := production+"table_basic/model.onnx", "age,fare,ticket,port\n"
	want := ffwd(header+",,single,Cobh\n", "run", model).succeeds(t)
	if got := ffwd(header+" ?,-999.0,single,Cobh\n", "run", model, "--missing=?,-999").succeeds(t); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	ffwd(header+"?,1,single,Cobh\n", "run", model).fails(t, exitFailure, "name it with --missing")
}
