package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// tableOf returns a table with a line for each number below n.
func tableOf(t *testing.T, header string, n int, line func(i int) string) string {
	text := header + "\n"
	for i := range n {
		text += line(i) + "\n"
	}
	return saveText(t, "data.csv", text)
}

// noise returns a number from 0 to 1 that depends on both arguments, and follows no pattern.
func noise(row, column int) float64 {
	return rand.New(rand.NewPCG(uint64(row), uint64(column))).Float64()
}

func TestCopiedRowsDoNotFlatterAModel(t *testing.T) {
	data := tableOf(t, "a,b,c,d,e,y", 600, func(i int) string {
		row := i % 120
		return fmt.Sprint(noise(row, 0), ",", noise(row, 1), ",", noise(row, 2), ",", noise(row, 3), ",", noise(row, 4), ",", noise(row, 5) < 0.5)
	})
	got := quickly(data, "--target=y", "--hidden=32", "--validation=0.25", "-o", scratchModel(t))
	got.fails(t, exitSuccess, "does not beat the baseline")
	wantText(t, got.stdout, "450 to train on, 150 held out")

	// The same rows on both sides show what the model has learnt by heart.
	got = quickly(data, "--target=y", "--hidden=32", "--validation", data, "-o", scratchModel(t))
	wantText(t, got.succeeds(t), "600 held out (600 of those have the inputs of a training row)")
}

func TestAFewCombinationsAreAllLearnt(t *testing.T) {
	data := tableOf(t, "a,b,y", 80, func(i int) string { return fmt.Sprint(i%2, ",", i/2%2, ",", i%2 != i/2%2) })
	wantText(t, quickly(data, "--target=y", "--hidden=8", "-o", scratchModel(t)).succeeds(t), "only 4 different values", "accuracy 100.00% (baseline 50.00%)")
}

func TestARareClassIsReportedAndCanBeBalanced(t *testing.T) {
	// The rare class is always above 0.75, and even there it is rare.
	data := tableOf(t, "x,y", 1000, func(i int) string {
		if i%20 == 0 {
			return fmt.Sprint(0.75+noise(i, 0)/4, ",fraud")
		}
		return fmt.Sprint(noise(i, 0), ",fine")
	})
	args := []string{data, "--target=y", "--hidden=0", "--validation=0.2", "-o", scratchModel(t)}
	got := quickly(args...)
	wantText(t, got.stdout, "fine 190 95.0% 100.0% 95.0% fraud 10 5.0% 0.0% -", "mean recall 50.00% (baseline 50.00%)", "accuracy 95.00% (baseline 95.00%)")
	wantText(t, got.stderr, `does not beat the baseline, which is always to answer "fine"`, `finds none of the 10 rows of "fraud"; --balance`)
	if got := quickly(append(args, "--balance")...).succeeds(t); !regexp.MustCompile(`fraud +10 +5.0% +(80|90|100)\.0%`).MatchString(got) {
		t.Errorf("got %s", got)
	}
}

func TestColumnsThatWouldMislead(t *testing.T) {
	for _, c := range []struct {
		cell          func(i int) string
		mention, flag string
	}{
		{func(i int) string { return fmt.Sprintf("$%d.99", i%7) }, `line 2, column 1 ("x"): "$0.99" is an amount`, "--text=x"},
		{func(i int) string { return fmt.Sprintf("%d mm", i) }, `"0 mm" is an amount`, "--ignore=x"},
		{func(i int) string { return fmt.Sprintf(`"1.%03d,50 €"`, i) }, "is an amount", "--ignore=x"},
		{func(i int) string { return fmt.Sprintf("%d%%", i%5) }, "is an amount", "--text=x"},
		{func(i int) string { return fmt.Sprintf("2024-03-%02d", 1+i%9) }, `"2024-03-01" is a date`, "--text=x"},
		{func(i int) string { return fmt.Sprintf("3/%d/24 9:30 PM", 1+i%9) }, "is a date", "--text=x"},
		{func(i int) string { return fmt.Sprintf(`"March %d, 2024"`, 1+i%9) }, "is a date", "--text=x"},
		{func(i int) string { return fmt.Sprint(i + 1) }, `"x" counts the rows`, "--ignore=x"},
		{func(i int) string { return fmt.Sprint(900000 - 10*i - i%3) }, "counts the rows", "--numbers=x"},
		{func(i int) string { return fmt.Sprint(i * 7 % 40) }, "counts the rows", "--numbers=x"},
		{func(i int) string { return fmt.Sprint(1700000000 + i*7%13) }, "can hardly tell apart", "--numbers=x"},
		{func(i int) string { return []string{"?", "1.5", "2", "3"}[i%4] }, "--missing", "--missing=?"},
	} {
		args := []string{tableOf(t, "x,z,y", 40, func(i int) string { return fmt.Sprint(c.cell(i), ",", noise(i, 0), ",", i < 20) }), "--target=y", "--hidden=0", "--epochs=1", "-o", scratchModel(t)}
		quickly(args...).fails(t, exitFailure, c.mention)
		if got := quickly(append(args, c.flag)...); got.status != exitSuccess {
			t.Errorf("%s with %s: %+v", c.cell(0), c.flag, got)
		}
	}
	prices := tableOf(t, "x,y", 40, func(i int) string { return fmt.Sprintf("%v,$%d.99", noise(i, 0), i%9) })
	quickly(prices, "--target=y", "-o", scratchModel(t)).fails(t, exitFailure, `("y"): "$0.99" is an amount`)
}

func TestEachColumnIsListedAndOrdinaryOnesPass(t *testing.T) {
	data := tableOf(t, "id,class,age,term,level,zip,month,y", 60, func(i int) string {
		return fmt.Sprintf("%d,%s,%d0-%[3]d9,%d months,Junior %[3]d,%[5]s,%d,%v", i, []string{"1st", "2nd", "3rd"}[i%3], 1+i%4, 36+i%2*24, []string{"98125", "98125.0", ""}[i%3], 1+i%12, noise(i, 0))
	})
	wantText(t, quickly(data, "--target=y", "--ignore=id", "--text=zip", "--epochs=1", "-o", scratchModel(t)).stdout,
		`class categories 3: "1st"`, "age categories 4:", "term categories 2:", "level categories 4:", `zip categories 2: "98125", ""`,
		"month numbers from 1 to 12", "id left out", "y target amounts")
}

func TestARowOfTotalsIsRefused(t *testing.T) {
	for last, mention := range map[string]string{"a,7,3": "", ",110,": `line 12, column 2 ("x"): "110" is the sum`, "Total:,,": `line 12, column 1 ("name"): "Total:"`} {
		data := tableOf(t, "name,x,y", 11, func(i int) string { return []string{fmt.Sprint("a,", 2*i+2, ",", noise(i, 0)), last}[i/10] })
		got := quickly(data, "--target=y", "--epochs=1", "-o", scratchModel(t))
		if got.fails(t, min(len(mention), exitFailure), mention); mention != "" {
			wantText(t, got.stderr, "row of totals")
		}
	}
}

func TestATableAsArchivesPublishIt(t *testing.T) {
	text := ""
	for i := range 60 {
		text += fmt.Sprintf("%s, %.2f, %s, %s\n", []string{"low", "high", "low", "high", "?"}[i%5], float64(i%5%2)+noise(i, 0)/2, []string{"?", "1", "2"}[i%3], []string{"a", "b"}[i%2])
	}
	data, model := saveText(t, "table.data", text), scratchModel(t)
	args := []string{data, "--no-header", "--target=column_1", "--missing=?", "--validation=0.3", "-o", model}
	quickly(args...).fails(t, exitFailure, `line 5, column 1 ("column_1"): the target is missing: pass --skip-missing-target`)
	args = append(args, "--skip-missing-target")
	wantText(t, quickly(args...).succeeds(t), "column_3 numbers from 1 to 2, 16 missing", "12 skipped", "accuracy 100.00%")
	for _, flags := range [][]string{{"--no-header"}, {}} {
		got := strings.Split(ffwd("", append([]string{"run", model, data, "--missing=?"}, flags...)...).succeeds(t), "\n")
		if len(got) != 62 || !strings.HasPrefix(got[1], "low,") || !strings.HasPrefix(got[2], "high,") {
			t.Errorf("%v: got %q", flags, got)
		}
	}
	wantText(t, quickly(append(args, "--from", model)...).succeeds(t), "column_2 input column_2", "Recall before", "before 100.00%")
}

func TestALaterFileJudgesTheModel(t *testing.T) {
	period := func(first int, slope float64) string {
		return tableOf(t, "x,y", 50, func(i int) string { return fmt.Sprint(noise(first+i, 0), ",", slope*noise(first+i, 0)) })
	}
	args := []string{period(0, 3), "--target=y", "--hidden=0", "--batch=4", "-o", scratchModel(t), "--validation"}
	wantText(t, quickly(append(args, period(50, 3))...).succeeds(t), "50 to train on, 50 held out Epochs", "R² 1.0000 (baseline -0.0")
	quickly(append(args, period(50, -3))...).fails(t, exitSuccess, `does not beat the baseline, which is always to answer the mean of "y"`)
	quickly(append(args, saveText(t, "later.csv", "x,y\n1,2\nthree,4\n"))...).fails(t, exitFailure, "later.csv: line 3")
	quickly(append(args, "10%")...).fails(t, exitFailure, "neither a share nor a file")
}

func TestTargetsFindTheirOutputsByName(t *testing.T) {
	data, model := tableOf(t, "x,a,b,c", 40, func(i int) string { return fmt.Sprint(noise(i, 0), ",", noise(i, 0), ",", -noise(i, 0), ",0.5") }), scratchModel(t)
	quickly(data, "--target=a,b", "--ignore=c", "--hidden=0", "--batch=4", "-o", model)
	tune := func(targets string) outcome { return quickly(data, "--target", targets, "--from", model, "-o", model) }
	wantText(t, tune("b,a").succeeds(t), "a target amounts, for a b target amounts, for b", ", before 1.0000)")
	tune("b,c").fails(t, exitUsage, `but not "a"`)
	tune("a").fails(t, exitUsage, `but not "b"`)
	tune("x,c").fails(t, exitUsage, `"x" is one of the model's inputs`)
}

func TestFineTuneSequencesFromJSONLines(t *testing.T) {
	bags := tableOf(t, "", 60, func(i int) string {
		return fmt.Sprintf(`{"clicks":[%s%d],"tags":[%d],"score":[%v]}`, strings.Repeat(fmt.Sprint(i%2, ","), i%5), i%2, i%7, float64(i%2)-0.5)
	})
	figure := regexp.MustCompile(`R² (0\.9|1\.0)\d+ \(baseline \S+ before -`)
	if got := quickly(bags, "--target=score", "--from", sequences+"rec_two_bags/model.onnx", "--batch=8", "-o", scratchModel(t)).succeeds(t); !figure.MatchString(got) {
		t.Errorf("got %s", got)
	}
	texts := tableOf(t, "", 20, func(i int) string {
		return fmt.Sprintf(`{"input_ids":[%d,3],"attention_mask":[1,1],"token_type_ids":[0,1],"good":%v}`, 5+i%2, i%2 == 0)
	})
	got := quickly(texts, "--target=good", "--task=classify", "--from", sequences+"bert_reranker/model.onnx", "--freeze-before", "-1", "--rate=0.2", "-o", scratchModel(t))
	wantText(t, got.stdout, "good: yes", "accuracy 100.00%")
}
