package train

import (
	"github.com/fastforward/fastforward/dot"
	block "github.com/fastforward/fastforward/train/internal/kernel"
)

// taskLines is the most lines of a strip in one task: enough to stream through
// memory, and few enough for one layer to keep several threads busy.
const taskLines = 4 * block.BlockRows

// A task is some lines of a tensor, in the strip that starts at a column, or a
// whole sparse tensor. Each weight belongs to one task, which sums its gradient
// over all the rows in order. So threads cannot change a result.
type task[T dot.Float] struct {
	*tensor[T]
	from, to, column int
}

func (x *tensor[T]) tasks() (tasks []task[T]) {
	if x.sparse != nil {
		return []task[T]{{tensor: x}}
	}
	for from := 0; from < x.height; from += taskLines {
		for column := 0; column < x.width; column += block.Strip[T]() {
			tasks = append(tasks, task[T]{x, from, min(from+taskLines, x.height), column})
		}
	}
	return tasks
}

// The two jobs that change the weights, as the team sees them.
type (
	descendJob[T dot.Float] Trainer[T]
	copyJob[T dot.Float]    Trainer[T]
)

func (j *copyJob[T]) Do(_, i int) { j.tensors[i].updateCopies(j.pass.Packed()) }

func (j *descendJob[T]) Do(member, i int) {
	t, g := &j.tasks[i], j.members[member].gradient
	if t.sparse != nil {
		t.descendSparse(j.kernels, &j.update)
		return
	}
	width := min(t.width-t.column, block.Strip[T]())
	for line := t.from; line < t.to; line += block.BlockRows {
		height := min(t.to-line, block.BlockRows)
		started := false
		for _, p := range t.products {
			if p.lanes.runs() == 0 { // no row has a step
				continue
			}
			factors := block.Rows[T]{Values: j.one[:]}
			if p.factors != nil {
				factors = block.Rows[T]{Values: p.factors.floats[line:], Stride: t.height}
			}
			j.kernels.Outer(g, factors, p.lanes.from(t.column), p.lanes.runs(), height, width, started)
			started = true
		}
		if !started {
			clear(g)
		}
		t.addLookups(g, line, height, width)
		for c := 0; c < width; c += min(t.panel, width) {
			within := (t.column + c) % t.panel
			first := (t.column+c-within)*t.panelStride + line*t.lineStride + within
			j.kernels.Apply(&j.update, &t.State, first, t.lineStride, g[c:], height, min(t.panel, width-c))
		}
	}
}

// addLookups adds to a block of the gradient of a matrix that is also read as a table.
func (t *task[T]) addLookups(g block.Block[T], line, height, width int) {
	// For the parameter's rows and its columns: the first in the block, how many, and how far apart.
	type axis struct{ first, count, stride int }
	rows, columns, size := axis{line, height, block.Strip[T]()}, axis{t.column, width, 1}, [...]int{t.height, t.width}
	if t.transposed {
		rows, columns, size = columns, rows, [...]int{t.width, t.height}
	}
	for _, l := range t.lookups {
		for k, id := range l.ids.ints {
			if r := rowOf(id, size[0]) - rows.first; r >= 0 && r < rows.count && r+rows.first != l.padding {
				for c, dy := range l.rows.floats[k*size[1]+columns.first:][:columns.count] {
					g[r*rows.stride+c*columns.stride] += dy
				}
			}
		}
	}
}

// rowOf counts a negative id from the end.
func rowOf(id int64, rows int) int {
	if id < 0 {
		return rows + int(id)
	}
	return int(id)
}

// sparse holds the gradients of those rows of a table that a batch has used.
type sparse[T dot.Float] struct {
	slots []int // for each row of the table, 1 + its place in used, or 0
	used  []int
	sums  []T
}

// descendSparse leaves the rows that were not used alone, with their state.
func (x *tensor[T]) descendSparse(kernels *block.Set[T], u *block.Update[T]) {
	s := x.sparse
	s.used, s.sums = s.used[:0], s.sums[:0]
	for _, l := range x.lookups {
		for k, id := range l.ids.ints {
			row, dy := rowOf(id, x.height), l.rows.floats[k*x.width:][:x.width]
			if row == l.padding {
				continue
			}
			if s.slots[row] == 0 {
				s.used, s.sums = append(s.used, row), append(s.sums, dy...)
				s.slots[row] = len(s.used)
				continue
			}
			sum := s.sums[(s.slots[row]-1)*x.width:][:x.width]
			for c := range sum {
				sum[c] += dy[c]
			}
		}
	}
	for i, row := range s.used {
		s.slots[row] = 0
		for c := 0; c < x.width; c += block.Strip[T]() {
			kernels.Apply(u, &x.State, row*x.width+c, 0, s.sums[i*x.width+c:], 1, min(x.width-c, block.Strip[T]()))
		}
	}
}
