package main

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestProgressFollowsTheInputAndIsErased(t *testing.T) {
	in, err := openInput(saveText(t, "in.csv", strings.Repeat("1\n", 50)), &console{})
	if err != nil {
		t.Fatal(err)
	}
	defer in.close()
	var screen strings.Builder
	erase := showProgress(in, &screen)
	time.Sleep(2 * redrawInterval)
	if _, err := io.CopyN(io.Discard, in, 40); err != nil {
		t.Fatal(err)
	}
	wantText(t, screen.String(), "40%")
	if erase(); !strings.HasSuffix(screen.String(), " \r") {
		t.Errorf("the bar is still there: %q", screen.String())
	}
}
