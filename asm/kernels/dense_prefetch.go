package kernels

import "github.com/fastforward/fastforward/asm/vector"

// A prefetcher asks for the weights of a later column of tiles while the present
// one is computed. It starts ahead bytes after w, in as many panels as the tile
// has, and moves on by aheadStep bytes for each line that the tile reads. So
// several tiles can share a column, and memory is asked at an even pace.
type prefetcher struct {
	s    tile
	next vector.Int // 0 for a tile that never prefetches
}

// newPrefetcher gives none to tiles that read so many panels at once that the CPU's own keeps up.
func (s tile) newPrefetcher(b *vector.Builder) prefetcher {
	if s.rows == 1 || s.panelCount(b) > 4 || s.vectors*b.Bytes < lineBytes {
		return prefetcher{}
	}
	next := b.Arg("ahead")
	b.AddInt(next, b.Arg("w"))
	return prefetcher{s, next}
}

// forLoop returns the code that prefetches in each round of a loop, which reads some lines of each panel.
func (p prefetcher) forLoop(b *vector.Builder, product vector.Product, at operands, lines int) func() {
	if p.next == 0 {
		return func() {}
	}
	step := b.Arg("aheadStep")
	b.Scale(step, lines)
	prefetch := func() {
		panels := at.panels.From(p.next, p.s.panelCount(b))
		for offset := 0; offset < product.Stored(lines*lineBytes); offset += lineBytes {
			for panel := range p.s.panelCount(b) {
				b.Prefetch(panels.At(panel, offset))
			}
		}
		b.AddInt(p.next, step)
	}
	if p.s.panelCount(b) == 1 { // a branch would cost more than a needless prefetch
		return prefetch
	}
	return func() { b.Unless(step, vector.Equal, 0, prefetch) }
}
