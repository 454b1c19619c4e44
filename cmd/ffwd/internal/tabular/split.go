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
func (j *Job[T]) split() {
	if j.options.Validation == 0 {
		return
	}
	groups := j.equalRows()
	if j.hasFewInputs(groups) {
		// New rows will repeat these too, and to hold one out whole would keep the model from ever seeing it.
		if len(groups) < j.rows() {
			j.repeats = fmt.Sprintf("the inputs have only %d different values, so those are on both sides", len(groups))
		}
		groups = slices.Collect(slices.Chunk(j.training(), 1))
	}
	random := rand.New(rand.NewPCG(j.options.Seed, splitStream))
	random.Shuffle(len(groups), func(a, b int) { groups[a], groups[b] = groups[b], groups[a] })
	classes := map[int][][]int{}
	for _, group := range groups {
		classes[j.stratum(group[0])] = append(classes[j.stratum(group[0])], group)
	}
	// Rounding the running total keeps many small classes from all rounding down.
	seen, quota := 0, func(rows int) int { return int(math.Round(j.options.Validation * float64(rows))) }
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		rows := len(slices.Concat(classes[class]...))
		left := quota(seen+rows) - quota(seen)
		seen += rows
		for _, group := range classes[class][1:] { // one is always left to learn the class from
			if len(group) <= 2*left {
				j.heldOut, left = append(j.heldOut, group...), left-len(group)
			}
		}
	}
	if j.heldOut == nil {
		j.heldOut = slices.MinFunc(groups, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
	}
	slices.Sort(j.heldOut)
}

// splitStream sets the split's random numbers apart from others of the same seed.
const splitStream = 0x5b117

// stratum returns a row's class. Of several yes-or-no outputs, the first that is yes counts.
func (j *Job[T]) stratum(row int) int {
	if j.loss == train.SquaredError {
		return 0
	}
	return slices.IndexFunc(j.want[row*j.width:][:j.width], func(p T) bool { return p > 0.5 })
}

// holdOutFrom holds out the last rows, and notes how many of them are no test.
func (j *Job[T]) holdOutFrom(first int) {
	for row := first; row < j.rows(); row++ {
		j.heldOut = append(j.heldOut, row)
	}
	copies := 0
	for _, group := range j.equalRows() {
		if earlier, _ := slices.BinarySearch(group, first); earlier > 0 {
			copies += len(group) - earlier
		}
	}
	if copies > 0 {
		j.repeats = fmt.Sprintf("%d of those have the inputs of a training row", copies)
	}
}

// equalRows groups the rows by a hash of their inputs.
func (j *Job[T]) equalRows() (groups [][]int) {
	hashes := make([]uint64, j.rows())
	for i := range j.in.Fields {
		v := &j.in.Fields[i]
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
func (j *Job[T]) hasFewInputs(groups [][]int) bool {
	if len(groups) > manyValues {
		return false
	}
	for i := range j.in.Fields {
		v := &j.in.Fields[i]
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
func (j *Job[T]) training() (rows []int) {
	for row := range j.rows() {
		if _, isHeld := slices.BinarySearch(j.heldOut, row); !isHeld {
			rows = append(rows, row)
		}
	}
	return rows
}

// judged returns the rows that the report is about.
func (j *Job[T]) judged() []int {
	if j.heldOut == nil {
		return j.training()
	}
	return j.heldOut
}
