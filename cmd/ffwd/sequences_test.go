package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const sequences = "../../testdata/sequences/"

func TestSequencesAgreeWithPython(t *testing.T) {
	for _, name := range []string{"bert_tokens", "rec_interest", "rec_two_bags", "set_of_floats"} {
		dir := sequences + name
		check := func(expected string) outcome {
			return ffwd(expected, "check", dir+"/model.onnx", dir+"/input.jsonl", "-", "--tolerance=2e-5")
		}
		want := readText(t, dir+"/output.jsonl")
		wantText(t, check(want).succeeds(t), "generic expected ok")

		got := ffwd("", "run", dir+"/model.onnx", dir+"/input.jsonl").succeeds(t)
		check(got).succeeds(t)
		if number := regexp.MustCompile(`-?\d[\d.e+-]*`); number.ReplaceAllString(got, "0") != number.ReplaceAllString(want, "0") {
			t.Errorf("%s: the arrays are not nested as Python's are", name)
		}
		ffwd("", "check", dir+"/model.onnx").succeeds(t)
	}
}

func TestCheckNamesAWrongStep(t *testing.T) {
	dir := sequences + "distilbert_tagger"
	input := saveText(t, "input.jsonl", `{"input_ids":[5],"attention_mask":[1]}`+"\n"+`{"input_ids":[5,6],"attention_mask":[1,1]}`)
	first, second, _ := strings.Cut(ffwd("", "run", dir+"/model.onnx", input).succeeds(t), "\n")
	ffwd(first+"\n"+first, "check", dir+"/model.onnx", input, "-").fails(t, exitFailure, `line 2, field "token_logits": the number of values is`)
	changed := regexp.MustCompile(`\[\[[^,]*,[^,]*`).ReplaceAllStringFunc(second, func(s string) string { return s[:strings.Index(s, ",")] + ",99" })
	wantText(t, ffwd(first+"\n"+changed, "check", dir+"/model.onnx", input, "-").stdout, "row 2, value 2 of token_logits")
}

func TestFaultySequences(t *testing.T) {
	const good = `{"input_ids":[5,6],"attention_mask":[1,1]}` + "\n"
	long := "[" + strings.Repeat("1,", 999) + "1]"
	for row, want := range map[string]string{
		`{"input_ids":[5,6],"attention_mask":[1]}`:                 `line 2, field "attention_mask": a length of 1 differs`,
		`{"input_ids":[5,9999],"attention_mask":[1,1]}`:            `line 2, field "input_ids", value 2: 9999 is not an id`,
		`{"input_ids":[[5,6],[7,8]],"attention_mask":[1,1,1,1]}`:   `line 2, field "input_ids": the arrays have the shape [2, 2]`,
		`{"input_ids":` + long + `,"attention_mask":` + long + `}`: `line 2, field "input_ids": a length of 1000 is too long`,
	} {
		got := ffwd(good+row+"\n"+good, "run", sequences+"distilbert_tagger/model.onnx")
		if got.fails(t, exitFailure, want); strings.Count(got.stdout, "\n") != 1 {
			t.Errorf("the rows before the fault gave %q", got.stdout)
		}
	}
	ffwd(`{"particles":[1,2,3]}`, "run", sequences+"set_of_floats/model.onnx").fails(t, exitFailure, "needs 5 for each step")
}

func TestAFixedLengthMakesATable(t *testing.T) {
	model, output := sequences+"rec_two_bags/model.onnx", filepath.Join(t.TempDir(), "out.csv")
	ffwd(`{"clicks":[5,6,7],"tags":[2]}`, "run", model, "-o", output).succeeds(t)
	if got := ffwd("5,7,6,2\n", "run", model, "--length", "clicks=3", "--length=tags=1").succeeds(t); got[:12] != readText(t, output)[:12] {
		t.Errorf("got %q, want %q", got, readText(t, output))
	}
	ffwd("5,7,6,2\n", "run", model, "--length=clicks=3").fails(t, exitUsage, `"tags" has the open axis`)
	ffwd("", "run", model, "--length=clicks").fails(t, exitUsage, "a number of steps")
	ffwd(`{"input_ids":[5],"attention_mask":[1]}`, "run", sequences+"distilbert_tagger/model.onnx", "-o", output).fails(t, exitUsage, "use JSON Lines")
}

func TestInspectAndBenchSequences(t *testing.T) {
	model := sequences + "rec_interest/model.onnx"
	wantText(t, ffwd("", "inspect", model).succeeds(t), "history [steps] int item [1] int", "× steps")
	ffwd("", "bench", model, "--filter=/256").fails(t, exitFailure, `names look like "model.onnx/16"`)
	ffwd("", "bench", model, "--shared=user").fails(t, exitFailure, `no input "user" to share`)
}
