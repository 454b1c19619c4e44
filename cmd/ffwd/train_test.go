package main

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/fastforward/fastforward/train"
)

// shop is a table in which the kind and the price follow from the size and the city.
func shop(t *testing.T) string {
	text := "id,size,city,floor,kind,price,stars\n"
	for i := range 120 {
		size, city := 1000+i%20*50, []string{"Oslo", "Lima", ""}[i%3]
		kind, price := "plain", 1e9+1e6*float64(size)
		if city == "Oslo" {
			kind, price = "northern", price+1e9
		} else if size >= 1500 {
			kind = "large"
		}
		text += fmt.Sprintf("u%d,%d,%s,%s,%s,%v,%d\n", i, size, city, []string{"", "1", "2", "NA"}[i%4], kind, price, i%3*5)
	}
	return saveText(t, "shop.csv", text)
}

func quickly(args ...string) outcome {
	return ffwd("", append([]string{"train", "--epochs=40", "--rate=0.02"}, args...)...)
}

// numbered returns a line for each number below n.
func numbered(format string, n int) (lines string) {
	for i := range n {
		lines += fmt.Sprintf(format, i)
	}
	return lines
}

func TestTrainAClassifier(t *testing.T) {
	data, folder := shop(t), t.TempDir()
	model, again, chart := filepath.Join(folder, "a.onnx"), filepath.Join(folder, "b.onnx"), filepath.Join(folder, "loss.svg")
	got := quickly(data, "--target=KIND", "--ignore=price,stars", "--hidden=8", "-o", model, "--svg", chart)
	wantText(t, got.stderr, `"id" is left out`)
	wantText(t, got.stdout, "108 to train on, 12 held out", "Validation accuracy 100.00%")

	// The columns are in another order, with gaps and a new city.
	table := ffwd("city,note,floor,size\nOslo,x,,1100\nLima,x,1,1900\n,x,2,1050\nRome,x,1,\n", "run", model).succeeds(t)
	wantText(t, table, "label,large,northern,plain northern,", " large,", " plain,")
	if strings.Contains(table, "NaN") {
		t.Errorf("a gap was not filled:\n%s", table)
	}

	var svg struct {
		Curves []struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
	}
	if err := xml.Unmarshal([]byte(readText(t, chart)), &svg); err != nil || len(svg.Curves) != 2 || strings.Count(svg.Curves[1].Points, ",") != 41 {
		t.Errorf("the chart is %+v, %v", svg, err)
	}

	for seed, same := range map[string]bool{"1": true, "2": false} {
		quickly(data, "--target=kind", "--ignore=price,stars", "--hidden=8", "-o", again, "--threads=1", "--seed", seed)
		if (readText(t, again) == readText(t, model)) != same {
			t.Errorf("seed %s gives the same file: %v", seed, !same)
		}
	}
}

func TestTrainARegressorAndFineTuneIt(t *testing.T) {
	data, model := shop(t), scratchModel(t)
	wantPrice := func(want float64) {
		t.Helper()
		table := ffwd("size,city\n1500,Oslo\n", "run", model).succeeds(t)
		if got, _ := strconv.ParseFloat(strings.TrimSpace(strings.TrimPrefix(table, "price\n")), 64); math.Abs(got/want-1) > 0.01 {
			t.Errorf("got %q, want %v", table, want)
		}
	}
	wantText(t, quickly(data, "--target=price", "--columns=size,city", "--hidden=0", "--batch=8", "-o", model).succeeds(t), "price: root mean square error", "R² 1.000")
	wantPrice(3.5e9)
	cheaper := saveText(t, "cheaper.csv", "price,city,size\n"+strings.Repeat("3e9,Oslo,1500\n2e9,Lima,1500\n", 20))
	quickly(cheaper, "--target=price", "--task=regress", "--from", model, "--batch=8", "--freeze-before", "-1", "-o", model).succeeds(t)
	wantPrice(3e9)
}

func TestTrainOnNumberedClassesAndColumns(t *testing.T) {
	data, model := saveText(t, "data.csv", "0,1,y\n"+strings.Repeat("0.5,7,10\n1.5,8,2.0\n", 10)), scratchModel(t)
	quickly(data, "--target=y", "--task=classify", "--text=1", "--hidden=4", "--validation=0", "-o", model).succeeds(t)
	wantText(t, ffwd("", "run", model, data).succeeds(t), "label,2,10 10,", " 2,")
}

func TestTrainWithAnotherActivation(t *testing.T) {
	model := scratchModel(t)
	quickly(shop(t), "--target=kind", "--ignore=id", "--hidden=4", "--activation=leaky_relu(0.25)", "-o", model).succeeds(t)
	wantText(t, ffwd("", "inspect", model).succeeds(t), "leaky_relu(0.25)")
}

func TestAFewFarValuesDoNotHideTheRest(t *testing.T) {
	text := "x,y\n-999999,low\n" + numbered("-0.%02d1,low\n", 60) + numbered("0.%02d1,high\n", 60)
	model := scratchModel(t)
	quickly(saveText(t, "data.csv", text), "--target=y", "--hidden=8", "-o", model).succeeds(t)
	wantText(t, ffwd("x\n-0.3\n0.3\n", "run", model).succeeds(t), "label,high,low low,", " high,0.9")
}

func TestTrainDoesNotReplaceAnotherTable(t *testing.T) {
	quickly(shop(t), "--target=kind", "-o", shop(t)).fails(t, exitUsage, "ends in .onnx")
}

func TestFineTuneAPipelineFromScikitLearn(t *testing.T) {
	model, rows := scratchModel(t), "5.1,3.5,1.4,0.2,virginica\n6.7,3.0,5.2,2.3,setosa\n"
	data := saveText(t, "swapped.csv", "a,b,c,d,species\n"+strings.Repeat(rows, 20))
	wantText(t, quickly(data, "--target=species", "--from", iris, "-o", model).succeeds(t), "accuracy 100.00%")
	wantText(t, ffwd("5.1,3.5,1.4,0.2\n", "run", model).succeeds(t), " virginica,")
}

// This model fills gaps in all its inputs, so "ffwd run" would take the empty cells for a row.
func TestFineTuningSkipsASpreadsheetsEmptyRows(t *testing.T) {
	model, rows := scratchModel(t), "x,y\n"+numbered("0.%d5,a\n", 9)+numbered("1.%d5,b\n", 9)
	quickly(saveText(t, "first.csv", rows), "--target=y", "--hidden=0", "-o", model)
	got := quickly(saveText(t, "second.csv", rows+",\n,\n"), "--target=y", "--from", model, "-o", model)
	wantText(t, got.stdout, "16 to train on, 2 held out Epochs")
}

func TestAFailedTrainingLeavesTheFile(t *testing.T) {
	data, model := shop(t), saveText(t, "model.onnx", "old")
	table := func(text string) string { return saveText(t, "data.csv", text) }
	for _, c := range []struct {
		status  int
		mention string
		args    []string
	}{
		{exitUsage, "--task classify or --task regress", []string{data, "--target=stars"}},
		{exitUsage, "one --target", []string{data, "--target=kind,stars", "--task=classify"}},
		{exitUsage, "for a new model", []string{data, "--target=kind", "--from", iris, "--hidden=3"}},
		{exitUsage, "--validation", []string{data, "--target=kind", "--validation=1"}},
		{exitUsage, "--hidden", []string{data, "--target=kind", "--hidden=4,0"}},
		{exitUsage, "which this run reads", []string{model, "--target=kind"}},
		{exitFailure, `no column is named "sort"`, []string{data, "--target=sort"}},
		{exitFailure, "too many classes", []string{data, "--target=id"}},
		{exitFailure, "cannot write", []string{data, "--target=kind", "--svg", filepath.Join(t.TempDir(), "no", "loss.svg")}},
		{exitFailure, "diverged", []string{data, "--target=price", "--rate=1e11"}},
		{exitFailure, "the target is missing", []string{data, "--target=city"}},
		{exitFailure, "the target is missing", []string{table("x,y\n1,0\n2,1\n3,NA\n"), "--target=y", "--task=classify"}},
		{exitFailure, `"plain" is not one of the model's classes`, []string{table("a,b,c,d,y\n1,2,3,4,plain\n2,2,3,4,setosa\n"), "--target=y", "--from", iris}},
		{exitFailure, "line 3", []string{table("a,b,c,d,y\n1,2,3,4,setosa\n1,nan,3,4,setosa\n"), "--target=y", "--from", iris}},
		{exitFailure, `"3x" is a word among numbers`, []string{table("x,y\n1,a\n2,b\n3x,a\n"), "--target=y"}},
		{exitFailure, `"?" is a word among numbers`, []string{table("x,y\n" + strings.Repeat("?,a\n", 40) + numbered("%d.5,b\n", 30)), "--target=y"}},
		{exitFailure, "float32 can hardly tell apart", []string{table("x,y\n" + numbered("1,17000000%02d.5\n", 99)), "--target=y"}},
		{exitUsage, "number of a layer", []string{data, "--target=kind", "--from", iris, "--freeze-before"}},
		{exitUsage, `"rellu"`, []string{data, "--target=kind", "--activation=rellu"}},
		{exitFailure, "step has no gradient", []string{data, "--target=kind", "--ignore=id", "--activation=step"}},
		{exitFailure, "too large", []string{table("x,y\n1,a\ninf,b\n"), "--target=y"}},
		{exitFailure, "both named", []string{table("x,x,y\n1,1,a\n2,2,b\n"), "--target=y"}},
		{exitFailure, "fewer than 2 different", []string{table("x,y\n1,a\n2,a\n"), "--target=y"}},
		{exitFailure, "no column to predict", []string{table("y\na\nb\n"), "--target=y"}},
		{exitFailure, "at least 2 rows", []string{table("x,y\n1,a\n"), "--target=y"}},
	} {
		quickly(append(c.args, "-o", model)...).fails(t, c.status, c.mention)
		if entries, _ := os.ReadDir(filepath.Dir(model)); readText(t, model) != "old" || len(entries) != 1 {
			t.Fatalf("%v left %v", c.args, entries)
		}
	}
}

func TestAnInterruptWritesOnlyNewFiles(t *testing.T) {
	in, err := openInput(shop(t), &console{stderr: new(strings.Builder)})
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	old, fresh := saveText(t, "old.svg", "old"), scratchModel(t)
	command := &trainCommand{Target: []string{"kind"}, Hidden: []int{4}, SVG: &old, Epochs: 9}
	l, err := command.newJob(in, nil)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	history, err := l.Fit(ctx, func(train.Progress) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	for _, command.Output = range []string{old, fresh} {
		if err := conclude(command, &console{stdout: io.Discard, stderr: io.Discard}, l, history, true); !errors.Is(err, errInterrupted) || readText(t, old) != "old" {
			t.Errorf("%s: got %v", command.Output, err)
		}
	}
	wantText(t, ffwd("", "inspect", fresh).succeeds(t), "large, northern, plain")
}

func TestTrainingProgressIsOneLine(t *testing.T) {
	var terminal strings.Builder
	report, erase := showTraining(&terminal)
	report(train.Progress{Epoch: train.Epoch{Loss: 0.5, ValidationLoss: 0.75}, Number: 3, Done: 1, Total: 4})
	erase()
	const line = "Epoch 3,  25%: loss 0.5, validation 0.75"
	if want := "\r" + line + "\r\r" + strings.Repeat(" ", len(line)) + "\r"; terminal.String() != want {
		t.Errorf("got %q, want %q", terminal.String(), want)
	}
}
