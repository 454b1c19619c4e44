package plan

// manyRounds is enough tasks for each thread that all end together, even if one starts late.
const manyRounds = 8

// A split cuts rows or outputs into tasks of about one size, which start at multiples of a grain.
type split struct{ all, grain, tasks int }

func newSplit(all, grain, tasks int) split { return split{all, grain, min(tasks, pieces(all, grain))} }

func (s split) task(i int) (from, to int) {
	start := func(i int) int { return int(int64(pieces(s.all, s.grain))*int64(i)/int64(s.tasks)) * s.grain }
	return start(i), min(start(i+1), s.all)
}

// hasManyRows reports whether each thread can get about an even share of rows that repays reading the weights.
func (p *Plan[T]) hasManyRows(rows, threads int) bool {
	isEven := 4*roundUp(rows, threads) <= 5*rows
	return isEven && int64(rows)*p.weightUses >= int64(manyRows*threads)
}

// splitRows cuts a call into about eight tasks for each thread, so that all end
// together even if one starts late. But each task reads all the weights and computes
// what the rows share. Where that is much, the tasks are as long as they can be.
func (p *Plan[T]) splitRows(rows, threads int) split {
	const (
		flopsPerTile = 1 << 17 // a task gets a tile's rows for each 256 KB of float32 weights
		fewTiles     = 4
	)
	tiles, rounds := rows/(threads*minTaskRows), pieces(rows, p.blockRows*threads) // for each thread
	if p.once == nil {
		rounds = max(rounds, min(int(int64(tiles)/max(fewTiles, p.flops/flopsPerTile)), manyRounds))
	}
	rounds = min(rounds, max(threadsFor(p.flops, rows)/threads, manyRounds)) // short blocks are not worth a task each
	if tiles < fewTiles*rounds {                                             // whole tiles would make the tasks uneven
		return newSplit(rows, 1, rounds*threads)
	}
	return newSplit(rows, minTaskRows, rounds*threads)
}

// splitBySteps is splitRows for rows with steps. If the tasks are
// not even, it is better to share each layer and each attention.
func (c *Call[T]) splitBySteps(rows, threads int) (s split, isEven bool) {
	var words int64
	for row := range rows {
		words += c.stepWords(row)
	}
	tasks := threads * int(min(words/max(c.Plan.blockWords, 1)/int64(threads)+1, manyRounds))
	if c.Plan.once != nil {
		tasks = threads
	}
	s, all := newSplit(rows, 1, tasks), c.flops(0, rows)
	for i := range s.tasks {
		if c.flops(s.task(i)) > 1.25*all/float64(threads) {
			return s, false
		}
	}
	return s, true
}

// pieces returns how many pieces of a size it takes to cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

func roundUp(n, multiple int) int { return pieces(n, multiple) * multiple }
