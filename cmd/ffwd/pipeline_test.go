package main

import (
	"bufio"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

func useThreads(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

func TestRowsKeepTheirOrder(t *testing.T) {
	useThreads(t, 4)
	var rows strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&rows, "%d,0.5\n", i)
	}
	if got := ffwd("id,x\n"+rows.String(), "run", echoModel(t)).succeeds(t); got != "same_id,size\n"+rows.String() {
		t.Error("the rows came out changed")
	}
}

func TestTheEarliestErrorIsReported(t *testing.T) {
	useThreads(t, 4)
	const good, outside, unreadable = "1,2\n", "1,200\n", "1,x\n"
	for _, gap := range []int{0, 5000} {
		for faults, want := range map[[2]string]string{
			{outside, unreadable}: `standard input: line 4002, column 2 ("x1"): 200 is not an id`,
			{unreadable, outside}: `standard input: line 4002, column 2 ("x1"): "x" is not a number`,
		} {
			input := "x0,x1\n" + strings.Repeat(good, 4000) + faults[0] + strings.Repeat(good, gap) + faults[1]
			got := ffwd(input, "run", production+"rec_neumf/model.onnx")
			if lines := strings.Count(got.stdout, "\n"); lines != 4001 || !strings.Contains(got.stderr, want) {
				t.Errorf("got %d lines and %q, want 4001 and %q", lines, got.stderr, want)
			}
		}
	}
}

// If the command waited for more input, this test would never end.
func TestAnOpenPipeGetsAnswersAndErrors(t *testing.T) {
	useThreads(t, 4)
	stdin, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	answers, stdout := io.Pipe()
	status := make(chan int)
	go func() { status <- execute([]string{"run", iris}, &console{stdin, stdout, io.Discard}) }()
	lines := bufio.NewScanner(answers)
	send := func(text string) {
		if _, err := io.WriteString(feed, text); err != nil {
			t.Fatal(err)
		}
	}
	send(strings.Repeat("5.1,3.5,1.4,0.2\n", 200))
	for range 201 {
		lines.Scan()
	}
	send("6.3,3.3,6,2.5\n")
	if lines.Scan(); !strings.HasPrefix(lines.Text(), "virginica,") {
		t.Errorf("got %q", lines.Text())
	}
	if send("6.3,x,6,2.5\n"); <-status != exitFailure {
		t.Error("a faulty row passed")
	}
}
