package bench

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"unsafe"
)

func TestAligned(t *testing.T) {
	for n := 1; n < 70; n++ {
		narrow, wide := Aligned[float32](n), Aligned[float64](n)
		if len(narrow) != n || len(wide) != n {
			t.Fatalf("asked for %d values, got %d and %d", n, len(narrow), len(wide))
		}
		if (uintptr(unsafe.Pointer(&narrow[0]))|uintptr(unsafe.Pointer(&wide[0])))%cacheLine != 0 {
			t.Fatalf("%d values start at %p and %p", n, narrow, wide)
		}
	}
}

func TestSmallBatchesRotateThroughDifferentRows(t *testing.T) {
	const width = 2
	for _, rows := range []int{1, 3, 7, 15} {
		feed := NewFeed[float32](rows, width, 0)
		start := feed
		seen := map[string]bool{}
		for range feed.Len() {
			for row := range slices.Chunk(feed.Next(), width) {
				seen[fmt.Sprint(row)] = true
			}
		}
		if len(seen) < 256 {
			t.Errorf("batches of %d: %d different rows", rows, len(seen))
		}
		if !slices.Equal(feed.Next(), start.Next()) {
			t.Errorf("batches of %d: the feed does not come back to its first batch", rows)
		}
	}
}

func TestHalfOfAnImageIsZero(t *testing.T) {
	feed := workloadFeed[float32](workload(t, "image"), 64)
	batch := feed.Next()
	total := len(batch)
	zeros := total - len(slices.DeleteFunc(batch, func(v float32) bool { return v == 0 }))
	if share := float64(zeros) / float64(total); math.Abs(share-0.5) > 0.01 {
		t.Errorf("%d of %d inputs are zero", zeros, total)
	}
}

func TestLayersAreSeededAndHeInitialised(t *testing.T) {
	w := workload(t, "ranker")
	layers := Layers[float64](w)
	if !reflect.DeepEqual(layers, Layers[float64](w)) {
		t.Error("two calls give different layers")
	}
	for i, l := range layers[:2] {
		var squares float64
		for _, v := range l.Weights {
			squares += v * v
		}
		if got, want := squares/float64(len(l.Weights)), 2/float64(l.In); math.Abs(got/want-1) > 0.03 {
			t.Errorf("layer %d: variance %g, want %g", i, got, want)
		}
	}
	if layers[1].Activation != w.Hidden || layers[2].Activation != w.Output {
		t.Errorf("the last activations are %v and %v", layers[1].Activation, layers[2].Activation)
	}
}
