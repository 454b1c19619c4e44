package network

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"unsafe"

	"github.com/fastforward/fastforward/dot"
)

// overlap reports whether two slices that are not empty share an element.
func overlap[T dot.Float](a, b []T) bool {
	return uintptr(unsafe.Pointer(&a[0])) <= uintptr(unsafe.Pointer(&b[len(b)-1])) &&
		uintptr(unsafe.Pointer(&b[0])) <= uintptr(unsafe.Pointer(&a[len(a)-1]))
}

// checkApart returns an error if an output overlaps any other slice. The outputs
// usually lie as in the last call, and are then sorted already.
func (c *caller[T]) checkApart(out, in []Data) error {
	for i := 1; i < len(out); i++ {
		if out[c.order[i-1]].end() > out[c.order[i]].start() {
			if err := c.sortOutputs(out); err != nil {
				return err
			}
		}
	}
	start, end := out[c.order[0]].start(), out[c.order[len(out)-1]].end()
	for j := range in {
		d := &in[j]
		if d.start() >= end || d.end() <= start {
			continue
		}
		i := sort.Search(len(out)-1, func(i int) bool { return out[c.order[i]].end() > d.start() })
		if nearest := &out[c.order[i]]; nearest.overlaps(d) {
			return overlapError(nearest, d)
		}
	}
	return nil
}

func (c *caller[T]) sortOutputs(out []Data) error {
	slices.SortFunc(c.order, func(i, j int) int { return cmp.Compare(out[i].start(), out[j].start()) })
	for i := 1; i < len(out); i++ {
		earlier, later := min(c.order[i-1], c.order[i]), max(c.order[i-1], c.order[i])
		if out[later].overlaps(&out[earlier]) {
			return overlapError(&out[later], &out[earlier])
		}
	}
	return nil
}

func overlapError(output, other *Data) error {
	return fmt.Errorf("output %q overlaps %q", output.name, other.name)
}

// start is 0 for an empty slice, which then sorts before the others and cannot lie between two that overlap.
func (d *Data) start() uintptr {
	if d.length == 0 {
		return 0
	}
	return uintptr(d.first)
}

func (d *Data) end() uintptr { return d.start() + uintptr(d.length)*uintptr(d.size) }

func (d *Data) overlaps(other *Data) bool {
	return max(d.start(), other.start()) < min(d.end(), other.end())
}
