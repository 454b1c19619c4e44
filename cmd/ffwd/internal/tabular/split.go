package tabular

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fastforward/fastforward/cmd/ffwd/internal/batch"
	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/train"
)

// split holds out a share of the rows, and the same share of each class. Rows with equal
// inputs stay together: else the model would be judged on rows that it has learnt by heart.
func (l *Lesson[T]) split() {
	if l.options.Validation == 0 {
		return
	}
	groups := l.equalRows()
	if l.hasFewInputs(groups) {
		// New rows will repeat these too, and to hold one out whole would keep the model from ever seeing it.
		if len(groups) < l.rows() {
			l.repeats = fmt.Sprintf("the inputs have only %d different values, so those are on both sides", len(groups))
		}
		groups = slices.Collect(slices.Chunk(l.training(), 1))
	}
	random := rand.New(rand.NewPCG(l.options.Seed, splitStream))
	random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	classes := map[int][][]int{}
	for _, group := range groups {
		classes[l.stratum(group[0])] = append(classes[l.stratum(group[0])], group)
	}
	// Rounding the running total keeps many small classes from all rounding down.
	seen, quota := 0, func(rows int) int { return int(math.Round(l.options.Validation * float64(rows))) }
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		rows := len(slices.Concat(classes[class]...))
		left := quota(seen+rows) - quota(seen)
		seen += rows
		for _, group := range classes[class][1:] { // one is always left to learn the class from
			if len(group) <= 2*left {
				l.heldOut, left = append(l.heldOut, group...), left-len(group)
			}
		}
	}
	if l.heldOut == nil {
		l.heldOut = slices.MinFunc(groups, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
	}
	slices.Sort(l.heldOut)
}

// splitStream sets the split's random numbers apart from others of the same seed.
const splitStream = 0x5b117

// stratum returns a row's class. Of several yes-or-no outputs, the first that is yes counts.
func (l *Lesson[T]) stratum(row int) int {
	if l.loss == train.SquaredError {
		return 0
	}
	return slices.IndexFunc(l.want[row*l.width:][:l.width], func(p T) bool { return p > 0.5 })
}

// holdOutFrom holds out the last rows, and notes how many of them are no test.
func (l *Lesson[T]) holdOutFrom(first int) {
	for row := first; row < l.rows(); row++ {
		l.heldOut = append(l.heldOut, row)
	}
	copies := 0
	for _, group := range l.equalRows() {
		if earlier, _ := slices.BinarySearch(group, first); earlier > 0 {
			copies += len(group) - earlier
		}
	}
	if copies > 0 {
		l.repeats = fmt.Sprintf("%d of those have the inputs of a training row", copies)
	}
}

// equalRows groups the rows by a hash of their inputs.
func (l *Lesson[T]) equalRows() (groups [][]int) {
	hashes := make([]uint64, l.rows())
	for i := range l.in.Fields {
		v := &l.in.Fields[i]
		for row, hash := range hashes {
			for at := v.Start(row); at < v.Start(row+1); at++ {
				hash = mix(hash ^ elementKey(v, at))
			}
			hashes[row] = mix(hash + 1) // which marks the end of the field
		}
	}
	index := map[uint64]int{}
	for row, hash := range hashes {
		if _, known := index[hash]; !known {
			index[hash], groups = len(groups), append(groups, nil)
		}
		groups[index[hash]] = append(groups[index[hash]], row)
	}
	return groups
}

var textSeed = maphash.MakeSeed()

func elementKey[T dot.Float](v *batch.Values[T], i int) uint64 {
	switch v.Type {
	case forward.Float:
		return math.Float64bits(float64(v.Floats[i]) + 0) // -0 becomes 0
	case forward.Text:
		return maphash.String(textSeed, v.Texts[i])
	}
	return uint64(v.Ints[i])
}

// mix spreads each bit over all the others, and never maps two numbers to one.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>32 + 1) * odd
	return (x ^ x>>29) * odd
}

// hasFewInputs reports whether the rows are a few combinations of a few values,
// as those of sex and class are. Equal rows are then no copies.
func (l *Lesson[T]) hasFewInputs(groups [][]int) bool {
	if len(groups) > manyValues {
		return false
	}
	for i := range l.in.Fields {
		v := &l.in.Fields[i]
		for column := range v.Width {
			values := map[uint64]bool{}
			for _, group := range groups {
				for at := v.Start(group[0]) + column; at < v.Start(group[0]+1); at += v.Width {
					values[elementKey(v, at)] = true
				}
			}
			if len(values) > fewValues {
				return false
			}
		}
	}
	return true
}

// training returns the rows that are not held out.
func (l *Lesson[T]) training() (rows []int) {
	for row := range l.rows() {
		if _, isHeld := slices.BinarySearch(l.heldOut, row); !isHeld {
			rows = append(rows, row)
		}
	}
	return rows
}

// judged returns the rows that the report is about.
func (l *Lesson[T]) judged() []int {
	if l.heldOut == nil {
		return l.training()
	}
	return l.heldOut
}
