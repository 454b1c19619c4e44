package forward

import "github.com/fastforward/fastforward/internal/kernel"

// normalize adds the steps of Softmax, LogSoftmax or Standardize.
func (p *planner[T]) normalize(f kernel.RowFunction, group int, epsilon T, dst, src place) {
	if group <= kernel.MaxRowWidth {
		p.add(step[T]{kind: normalizeStep, rowFunction: f, group: group, a: epsilon}, dst, src)
		return
	}
	// One kernel call would hold the processor too long, so spell it out.
	perGroup, wide := p.take(dst.width/group), p.take(dst.width)
	defer p.release(perGroup)
	defer p.release(wide)
	if f == kernel.Standardize {
		for _, x := range []place{src, dst} { // the second round removes the error of the first mean
			p.reduce(Mean, perGroup, x)
			p.combine(kernel.Sub, dst, x, p.stretch(wide, perGroup))
		}
		p.combine(kernel.Mul, wide, dst, dst)
		p.reduce(Mean, perGroup, wide)
		p.combine(kernel.Add, perGroup, perGroup, p.constant([]T{epsilon}, perGroup.width))
		p.activate(Sqrt, 0, perGroup, perGroup)
		p.combine(kernel.Div, dst, dst, p.stretch(wide, perGroup))
		return
	}
	p.reduce(Largest, perGroup, src)
	p.combine(kernel.Sub, dst, src, p.stretch(wide, perGroup))
	if f == kernel.Softmax {
		p.activate(Exp, 0, dst, dst)
		p.reduce(Sum, perGroup, dst)
		p.combine(kernel.Div, dst, dst, p.stretch(wide, perGroup))
		return
	}
	p.activate(Exp, 0, wide, dst)
	p.reduce(Sum, perGroup, wide)
	p.activate(Log, 0, perGroup, perGroup)
	p.combine(kernel.Sub, dst, dst, p.stretch(wide, perGroup))
}
