package main

import (
	"bufio"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestJSONLinesGiveWhatATableDoes(t *testing.T) {
	model := production + "table_basic/model.onnx"
	const table = "id,age,fare,ticket,port\n007,30,,single,Cobh\n\"a\"\"b\",,7.5,single,Cobh\n"
	const objects = `{"id":"007","age":30,"fare":null,"ticket":"single","port":"Cobh"}` + "\n" + `{"port":" Cobh","id":"a\"b","age":NaN,"fare":[7.5],"ticket":"single"}` + "\n"
	for _, name := range []string{"out.csv", "out.jsonl"} {
		output := filepath.Join(t.TempDir(), name)
		ffwd(table, "run", model, "--keep=id", "-o", output).succeeds(t)
		want := readText(t, output)
		if ffwd("\ufeff"+objects, "run", model, "--keep=id", "-o", output).succeeds(t); readText(t, output) != want {
			t.Errorf("got %s, want %s", readText(t, output), want)
		}
	}
}

func TestJSONLinesAreAnsweredInKind(t *testing.T) {
	got := ffwd(`{"id":9223372036854775807,"x":0.5,"user":{"n":[1, 2]}}`+"\n"+`{"id":1,"x":NaN,"user":null}`, "run", echoModel(t), "--keep=user").succeeds(t)
	if want := `{"user":{"n":[1, 2]},"same_id":[9223372036854775807],"size":[0.5]}` + "\n" + `{"user":null,"same_id":[1],"size":[null]}` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
	ffwd(`{"id":1,"x":2,"size":3}`, "run", echoModel(t), "--keep=size").fails(t, exitUsage, `the key "size" twice`)

	ffwd("```json\n"+`{"id":1,"x":2}`, "run", echoModel(t)).fails(t, exitFailure, "line 2 is a JSON object")
	ffwd("", "run", sequences+"rec_two_bags/model.onnx").fails(t, exitFailure, "there are no rows")

	faulty := ffwd(`{"user":7,"film":362,"rating":5}`+"\n\n"+`{"user":7,"film":512,"rating":3}`, "run", "../../examples/recommender/model.onnx")
	faulty.fails(t, exitFailure, `line 3, field "film": 512 is not an id`)
	wantText(t, faulty.stdout, `{"score":[0.93`)
}

func TestCheckAgainstJSONLines(t *testing.T) {
	expected := filepath.Join(t.TempDir(), "expected.jsonl")
	ffwd("", "run", iris, irisInput, "-o", expected).succeeds(t)
	saved := readText(t, expected)
	wantText(t, saved, `{"label":"virginica","output_probability":[0.0008`)
	wantText(t, ffwd(saved, "check", iris, irisInput, "-").succeeds(t), "generic expected ok", "generic expected labels ok")
	ffwd(strings.Replace(saved, "0.0008", "0.0018", 1), "check", iris, irisInput, "-").fails(t, exitFailure, "the outputs differ")
	labels := regexp.MustCompile(`,"output.*]`).ReplaceAllString(saved, "")
	wantText(t, ffwd(labels, "check", iris, irisInput, "-").succeeds(t), "generic expected labels ok")
	ffwd(strings.Replace(labels, "setosa", "virginica", 1), "check", iris, irisInput, "-").fails(t, exitFailure, "the labels differ")
}

// If the command waited for a second line, this test would never end.
func TestTheFirstObjectFromAPipeIsAnswered(t *testing.T) {
	stdin, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	answers, stdout := io.Pipe()
	go execute([]string{"run", iris}, &console{stdin, stdout, io.Discard})
	if _, err := io.WriteString(feed, `{"X":[5.1,3.5,1.4,0.2]}`+"\n"); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(answers).ReadString('\n'); !strings.HasPrefix(line, `{"label":"setosa"`) {
		t.Errorf("got %q, %v", line, err)
	}
}
