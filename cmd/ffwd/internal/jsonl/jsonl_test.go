package jsonl

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/cmd/ffwd/internal/category"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/testkit"
)

var fields = []forward.Field{
	{Name: "x", Width: 4, FillsGaps: true}, {Name: "id", Width: 1, Type: forward.Int}, {Name: "on", Width: 1, Type: forward.Bool}, {Name: "zip", Width: 1, Type: forward.Text},
}

// read returns the rows before any error.
func read(text io.Reader, opts Options, limit int) (*batch.Rows[float32], error) {
	rows, r := batch.NewRows[float32](opts.Fields, len(opts.Keep)), NewReader(Open(text), opts)
	for {
		chunk, err := r.Next(limit, math.MaxInt)
		if err == nil {
			err = Parse(rows, chunk)
		}
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
	}
}

func write(rows *batch.Rows[float32]) string {
	var members []Member[float32]
	for _, f := range rows.Fields {
		members = append(members, Member[float32]{Key: f.Name, Values: f, Form: map[forward.Type]Form{forward.Bool: Booleans, forward.Text: Single}[f.Type]})
	}
	return string(AppendRows(nil, rows.Count, members))
}

const row = `{"x":[1.5,null,-1e999,600],"id":[9007199254740993],"on":[true],"zip":"98125"}` + "\n"

var spellings = []string{
	row,
	`{"x": [1.5, NaN, -Infinity, 6e2], "id": 9007199254740993, "on": true, "zip": 98125.0}` + "\r\n\r\n",
	"\t" + `{ "zip" : " 98125" , "on" : 1, "id":"9007199254740993", "x":[[1.5, "n/a"], ["-Infinity", 600.0]] } ` + "\n",
	`{"note":{"x":["}\"",NaN,{}]},"\u0078":[[[1.5,-999,-1e999,600]]],"id":9007199254740993,"on":[1.0],"zip":["\u00398125"],"":""}` + "\r",
}

func TestEverySpellingGivesTheSameRow(t *testing.T) {
	opts := Options{Fields: fields, Missing: []string{"-999"}, Categories: map[category.Place]category.Vocabulary{{Field: 3}: category.NewVocabulary([]string{"98125"})}}
	text := strings.TrimSpace(strings.Join(spellings, ""))
	for limit, input := range map[int]io.Reader{1: strings.NewReader(text), 3: strings.NewReader(text), 9: iotest.OneByteReader(strings.NewReader(text))} {
		rows, err := read(input, opts, limit)
		if got := write(rows); err != nil || got != strings.Repeat(row, 4) || !slices.Equal(rows.Lines, []int{1, 2, 4, 5}) {
			t.Errorf("got %s on the lines %v, %v", got, rows.Lines, err)
		}
	}
}

func TestMistakesNameTheirLineAndField(t *testing.T) {
	for line, want := range map[string]string{
		`{"x":[1,2,3]}`:                   `, field "x": the number of values is 3, but the model needs 4`,
		`{"x":[1,2,3,4,5]}`:               `, field "x": the number of values is 5`,
		`{"x":[[1,2,3],[4]]}`:             `, field "x": the arrays within it differ`,
		`{"x":[1,2,[3,4]]}`:               `, field "x": the arrays within it differ`,
		`{"x":[[1,2],3,4]}`:               `, field "x": the arrays within it differ`,
		`{"x":[1,2,"three",4]}`:           `, field "x", value 3: "three" is not a number`,
		`{"x":[1,2,3,1e39]}`:              `, field "x", value 4: "1e39" is too large for float32`,
		`{"x":[1,2,3,4,]}`:                `, field "x", value 5: "]}" stands where a number`,
		`{"x":[1,2,3,"1,000"]}`:           `, field "x", value 4: "1,000" has a ','`,
		`{"x":[1,2`:                       `, field "x": the line ends`,
		`{"x":{"a":1}}`:                   `, field "x": "{`,
		`{"id":1.5}`:                      `, field "id": "1.5" is not a whole number`,
		`{"id":null}`:                     `, field "id": null is a missing value`,
		`{"id":1,"id":1}`:                 `, field "id": the row has this key twice`,
		`{"on":2}`:                        `, field "on": "2" is not true`,
		`{"zip":Oslo}`:                    `, field "zip": "Oslo" needs double quotes`,
		"{\"zip\":\"\xf6\"}":              `, field "zip": "\"\xf6\"" is not UTF-8`,
		`{"id":1,"on":1,"zip":""}`:        `, field "x": the row has no such key; write null`,
		`{"x":[1,2,3,4],"ID":1}`:          `, field "id": the row has no such key`,
		`{"note":"open}`:                  `, field "note": the line ends`,
		`{'id':1}`:                        `: "'id':1}" stands where a key in double quotes must`,
		`{`:                               `: the line ends`,
		`{"id":1},`:                       `: "," stands where the end of the line must`,
		`[{"id":1}]`:                      `: this is an array`,
		`{"x":` + strings.Repeat("[", 99): `, field "x": arrays are nested`,
	} {
		rows, err := read(strings.NewReader(row+line+"\n"+row), Options{Fields: fields}, 9)
		if !strings.HasPrefix(fmt.Sprint(err), "line 2"+want) || write(rows) != row || len(rows.Fields[0].Floats) != 4 {
			t.Errorf("%s: got %d rows and %v, want %s", line, rows.Count, err, want)
		}
	}
}

func TestTextStaysAsItIs(t *testing.T) {
	opts := Options{Fields: []forward.Field{{Name: "text", Width: 1, Type: forward.Text}, {Name: "pair", Width: 1, Type: forward.Text, FillsGaps: true}}, Optional: []string{"pair"}}
	const text = `" =1 \"é\" \\ \n\t\u001b\u009b\u202e\u2028 😀 "`
	rows, err := read(strings.NewReader(`{"text":`+text+`}`+"\n"+`{"text":"","pair":"NA"}`), opts, 9)
	if got, want := write(rows), `{"text":`+text+`,"pair":""}`+"\n"+`{"text":"","pair":"NA"}`+"\n"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestStepsAreNestedInTheFilesOrder(t *testing.T) {
	opts := Options{Fields: []forward.Field{{Name: "sound", Width: 2, Runs: 2, Axis: "samples"}}}
	rows, err := read(strings.NewReader(`{"sound":[1,2,3,4,5,6]}`+"\n"+`{"sound":[]}`+"\n"+`{"sound":[[[7],[8]]]}`+"\n"+`{"sound":[[1,2],[3,4],[5,6]]}`), opts, 9)
	if got := write(rows); got != `{"sound":[[1,2,3],[4,5,6]]}`+"\n"+`{"sound":[[],[]]}`+"\n"+`{"sound":[[7],[8]]}`+"\n" {
		t.Errorf("got %s", got)
	}
	if !strings.Contains(fmt.Sprint(err), "the shape [3, 2], but the model needs [2, samples]") {
		t.Errorf("got %v", err)
	}
}

func TestRecognize(t *testing.T) {
	for text, want := range map[string]bool{`{"a":1}`: true, "\n {\n \"a\"": true, "[{": true, "{}": true, "{id},x": false, "[cm],x": false, "1,2": false, "": false} {
		if got := Recognize(bufio.NewReader(strings.NewReader(text))); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

// Whatever is read must be written as valid JSON, which reads back as the same.
func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, _ := read(strings.NewReader(text), Options{Fields: fields}, 2)
		written := write(rows)
		for line := range strings.Lines(written) {
			if !json.Valid([]byte(line)) {
				t.Errorf("wrote %s", line)
			}
		}
		if again, err := read(strings.NewReader(written), Options{Fields: fields}, 2); err != nil || write(again) != written {
			t.Errorf("%s came back as %s, %v", written, write(again), err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	opts := Options{Fields: []forward.Field{{Name: "x", Width: 784}}}
	rows := batch.NewRows[float32](opts.Fields, 0)
	rows.Count, rows.Fields[0].Floats = 50, testkit.Values[float32](1, 50*784)
	chunk := Chunk{NewReader(Open(nil), opts), write(rows), 1}
	b.SetBytes(int64(len(chunk.text)))
	for b.Loop() {
		rows.Resize(0)
		if err := Parse(rows, chunk); err != nil {
			b.Fatal(err)
		}
	}
}
