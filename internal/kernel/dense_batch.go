package kernel

// Tuning. None of these affects a result.
const (
	// minPrefetchBytes is the smallest layer whose weights may well have left the caches since its last call.
	minPrefetchBytes = 64 << 10
	// maxPrefetchingTiles is how many tiles share the prefetching of a column.
	maxPrefetchingTiles = 8
)

// runBatch takes the rows through the layer in bands.
func (d *Dense[T]) runBatch(dst, x []T, rows, from, to int) {
	band := d.bandRows(rows)
	for r := 0; r < rows; r += band {
		d.runBand(dst[r*d.out:], x[r*d.xStride:], min(rows-r, band), from, to)
	}
}

// bandRows returns how many of the rows pass over the weights together.
func (d *Dense[T]) bandRows(rows int) int {
	// Lines that are 4 KB apart share a set of the level-1 cache. The tiles of a shallow layer
	// are so short that the stores of many are under way at once, and would evict each other.
	const setPeriod, maxShallowWork = 4 << 10, 40
	if stride := d.out * sizeOf[T](); stride%(setPeriod/2) == 0 && d.in <= maxShallowWork {
		if vectors, _ := d.set.widestTile(d.set.tallest(), d.out); d.in*vectors <= maxShallowWork {
			ways, sets := level1Bytes/setPeriod, 1+stride%setPeriod/(setPeriod/2)
			return max(ways*sets/maxTileRows, 1) * maxTileRows
		}
	}
	// A piece of each row should stay in the level-2 cache.
	for rows > 4*maxTileRows && rows*min(d.in, maxDepth)*sizeOf[T]() > level2Bytes/3 {
		rows = roundUp((rows+1)/2, maxTileRows)
	}
	return rows
}

// runBand computes one column of tiles after another.
func (d *Dense[T]) runBand(dst, x []T, rows, from, to int) {
	s := d.set
	// The rows are shared out evenly, because a tile of few rows has too few sums to hide their latency.
	tiles := (rows + s.tallest() - 1) / s.tallest()
	low, tallTiles := rows/tiles, rows%tiles
	for start := 0; start < d.in; {
		depth, flags := d.piece(start, maxDepth)
		for o := from; o < to; {
			vectors, lastLanes := s.widestTile(low+min(tallTiles, 1), to-o)
			// Starting and storing a tile takes about as long as 8 inputs do.
			tilesPerCall := max(1, maxCallWork/(maxTileRows*vectors*(depth+8)))
			weights, next, nextStart := d.index(o, start), o+vectors*s.lanes, start
			if next >= to {
				next, nextStart = from, start+depth
			}
			prefetching, ahead, step := 0, 0, 0
			if nextStart < d.in && d.worthPrefetching(tiles, vectors) {
				prefetching = min(tiles, maxPrefetchingTiles)
				ahead, step = (d.index(next, nextStart)-weights)*sizeOf[T](), (d.line*sizeOf[T]()+prefetching-1)/prefetching
			}
			for done, r := 0, 0; done < tiles; {
				height, count := low, min(tiles-done, tilesPerCall)
				if done < tallTiles {
					height, count = low+1, min(tallTiles-done, tilesPerCall)
				}
				if done < prefetching {
					count = min(count, prefetching-done)
				} else {
					ahead, step = 0, 0
				}
				preempt()
				s.tiles[height][vectors](&dst[r*d.out+o], &x[r*d.xStride+start], &d.weights[weights], &d.bias[o],
					depth, count, d.out, d.xStride, d.stride*d.panel, lastLanes, ahead, step, flags)
				done, r, ahead = done+count, r+count*height, ahead+count*depth*step
			}
			o += vectors * s.lanes
		}
		start += depth
	}
}

// worthPrefetching reports whether a column of tiles should ask for the next one's weights.
// A lone tile of several panels has few cycles to spare for that, and from four
// panels on the CPU's own prefetcher has enough streams to keep up.
func (d *Dense[T]) worthPrefetching(tiles, vectors int) bool {
	bytes, outputs := len(d.weights)*sizeOf[T](), vectors*d.set.lanes
	if tiles > 1 || outputs <= d.panel {
		return bytes >= minPrefetchBytes
	}
	return outputs < 4*d.panel && bytes > level2Bytes*3/4
}
