package vector

import "fmt"

// A Flow writes the branches and loops of one function.
type Flow struct {
	m      Machine
	skip   string
	labels int
}

// NewFlow starts on a function. The labels that skip a body are named after skip,
// so a back end that needs branches of its own has a second Flow, with another name.
func NewFlow(m Machine, skip string) Flow { return Flow{m: m, skip: skip} }

// NewLabel returns a label that this Flow has not returned before.
func (f *Flow) NewLabel(name string) Label {
	f.labels++
	return Label(fmt.Sprint(name, f.labels))
}

// Unless runs body unless x is in the relation to n.
func (f *Flow) Unless(x Int, r Relation, n int, body func()) {
	skip := f.NewLabel(f.skip)
	f.m.JumpIf(x, r, n, skip)
	body()
	f.m.Mark(skip)
}

// IfSet runs body if a bit of x is set.
func (f *Flow) IfSet(x Int, bit int, body func()) {
	skip := f.NewLabel(f.skip)
	f.m.JumpIfClear(x, bit, skip)
	body()
	f.m.Mark(skip)
}

// UnlessAll runs body unless the mask holds in every lane.
func (f *Flow) UnlessAll(m Mask, body func()) {
	skip := f.NewLabel(f.skip)
	f.m.JumpIfAll(m, skip)
	body()
	f.m.Mark(skip)
}

// IfAtLeast runs then if x is at least n, and otherwise the other.
func (f *Flow) IfAtLeast(x Int, n int, then, otherwise func()) {
	done := f.NewLabel("done")
	f.Unless(x, Less, n, func() {
		then()
		f.m.Jump(done)
	})
	otherwise()
	f.m.Mark(done)
}

// Repeat runs body n times, which is at least once, and uses n up.
func (f *Flow) Repeat(n Int, body func()) {
	loop := f.NewLabel("loop")
	f.m.Advance(n, -1)
	f.m.Mark(loop)
	body()
	f.m.CountDown(n, 1, loop)
}

// InSteps runs body once for each whole step in n, and leaves the remainder in n.
func (f *Flow) InSteps(n Int, step int, body func()) {
	f.Unless(n, Less, step, func() {
		loop := f.NewLabel("loop")
		f.m.Advance(n, -step)
		f.m.Mark(loop)
		body()
		f.m.CountDown(n, step, loop)
		f.m.Advance(n, step)
	})
}
