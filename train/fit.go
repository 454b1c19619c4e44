package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
)

// A Schedule says how [Trainer.Fit] goes through the rows. The weights after an
// epoch are judged by their loss on the rows held out or, if there are none, on
// up to 2,048 of the training rows.
type Schedule struct {
	Epochs     int     // the most passes over the rows; 0 means 100
	Batch      int     // the rows in a step; 0 means 32
	Validation float64 // the share of rows that are held out, from 0 to below 1
	Grace      int     // each of so many first epochs counts as the best so far, whatever its loss
	Patience   int     // stop after this many epochs without a new best; 0 means never
	Slowdown   int     // halve the learning rate after each so many of those; 0 means never
	Seed       uint64  // chooses the rows that are held out, and the order of the rest

	// HeldOut names the rows to hold out, in place of Validation, which draws each row by itself.
	// Use it for rows in order of time, and to keep copies of a row on one side.
	HeldOut []int

	// Progress, if not nil, is called after each step, and again with Finished set when an epoch
	// has been judged. It may read the trainer's weights, but not train it.
	Progress func(Progress)
}

// An Epoch is the mean losses of one pass over the rows.
type Epoch struct {
	Loss           float64 // of the training rows, each as it was when its turn came
	ValidationLoss float64 // of the rows held out, after the pass; NaN if there are none
}

// Progress is how far [Trainer.Fit] has come.
type Progress struct {
	Epoch           // so far, with the last validation loss
	Number      int // of the epoch, from 1
	Done, Total int // training rows
	Finished    bool
}

// A History is what [Trainer.Fit] has done.
type History struct {
	Epochs  []Epoch // the last may have been cut short
	Best    int     // the number of the epoch whose weights were kept, from 1; 0 if none improved on the start
	HeldOut []int   // the rows used for validation, in order
}

// Fit trains on shuffled batches of rows, which are as for [Trainer.Step], and
// leaves the trainer with the best weights that it has seen. That holds after an
// error too, and the history then says what was done. If ctx ends, Fit judges
// the epoch at hand as far as it got, and returns the context's error.
func (t *Trainer[T]) Fit(ctx context.Context, in, want []T, s Schedule) (History, error) {
	return t.fit(ctx, s, func() error { return t.table.bindRows(in, want) })
}

// FitFields is [Trainer.Fit] for inputs as [forward.Network.RunFields] takes them.
func (t *Trainer[T]) FitFields(ctx context.Context, in []forward.Data, want []T, s Schedule) (History, error) {
	return t.fit(ctx, s, func() error { return t.table.bindFields(t.pass, in, want) })
}

func (t *Trainer[T]) fit(ctx context.Context, s Schedule, bind func() error) (History, error) {
	switch {
	case min(s.Epochs, s.Batch, s.Grace, s.Patience, s.Slowdown) < 0:
		return History{}, errors.New("the epochs, batch, grace, patience and slowdown must not be negative")
	case !(s.Validation >= 0 && s.Validation < 1):
		return History{}, fmt.Errorf("the validation share is %v, but must be at least 0 and below 1", s.Validation)
	case s.Validation > 0 && len(s.HeldOut) > 0:
		return History{}, errors.New("give either a validation share or the rows to hold out")
	}
	s.Epochs, s.Batch = cmp.Or(s.Epochs, 100), cmp.Or(s.Batch, 32)
	f := fitting[T]{Trainer: t, Schedule: s, random: rand.New(rand.NewPCG(s.Seed, shuffleStream))}
	_, err := t.with(bind, func() (T, error) { return 0, f.run(ctx) })
	return f.history, err
}

// A fitting is the state of one call of Fit.
type fitting[T dot.Float] struct {
	*Trainer[T]
	Schedule
	random   *rand.Rand
	training []int
	evalRows []int // the rows by which weights are judged
	failed   []int // the batch that gave an error
	history  History
	progress Progress

	lowest float64
	best   [][]T // the weights of each tensor
	keptAt int64 // the step after which they were kept
}

func (f *fitting[T]) run(ctx context.Context) (err error) {
	if err := f.split(); err != nil {
		return err
	}
	if f.lowest, err = f.evaluate(); err != nil {
		return err
	}
	f.keep()
	rateFactor := f.rateFactor
	err = f.epochs(ctx)
	if f.restore(rateFactor); errors.Is(err, ErrDiverged) && f.failed != nil {
		// Rows that fail with sound weights too are themselves the cause.
		_, again := f.gradients(f.failed)
		return cmp.Or(again, err)
	}
	return err
}

func (f *fitting[T]) epochs(ctx context.Context) error {
	for number := 1; number <= f.Epochs; number++ {
		if err := cmp.Or(f.epoch(ctx, number), ctx.Err()); err != nil {
			return err
		}
		switch stale := number - f.history.Best; {
		case stale == 0:
		case stale == f.Patience:
			return nil
		case f.Slowdown > 0 && stale%f.Slowdown == 0:
			f.rateFactor /= 2
		}
	}
	return nil
}

// maxEvalRows bounds the training rows that stand in for rows held out. An epoch's
// own loss would not do, because it has not seen what the last step did.
const maxEvalRows = 2048

func (f *fitting[T]) split() error {
	rows, held := f.random.Perm(f.table.rows), int(math.Round(f.Validation*float64(f.table.rows)))
	if len(f.HeldOut) > 0 {
		return f.holdOut(rows)
	}
	if f.Validation > 0 {
		if held = min(max(held, 1), len(rows)-1); held == 0 {
			return errors.New("one row is too few to hold some out for validation")
		}
		f.history.HeldOut = slices.Sorted(slices.Values(rows[:held]))
	}
	if f.training, f.evalRows = rows[held:], f.history.HeldOut; held == 0 {
		f.evalRows = slices.Clone(rows[:min(len(rows), maxEvalRows)])
	}
	return nil
}

// holdOut splits the rows as the schedule's HeldOut says.
func (f *fitting[T]) holdOut(rows []int) error {
	isHeld := make([]bool, len(rows))
	for _, row := range f.HeldOut {
		if row < 0 || row >= len(rows) {
			return fmt.Errorf("there is no row %d to hold out: there are %d", row, len(rows))
		}
		isHeld[row] = true
	}
	f.history.HeldOut = slices.Compact(slices.Sorted(slices.Values(f.HeldOut)))
	if f.training, f.evalRows = slices.DeleteFunc(rows, func(row int) bool { return isHeld[row] }), f.history.HeldOut; len(f.training) == 0 {
		return errors.New("all the rows are held out, which leaves none to train on")
	}
	return nil
}

func (f *fitting[T]) epoch(ctx context.Context, number int) error {
	f.random.Shuffle(len(f.training), func(i, j int) { f.training[i], f.training[j] = f.training[j], f.training[i] })
	p, sum, wanted := &f.progress, 0.0, 0
	p.Number, p.Done, p.Total, p.Finished = number, 0, len(f.training), false
	for rows := range slices.Chunk(f.training, f.Batch) {
		if ctx.Err() != nil {
			break
		}
		loss, err := f.step(rows)
		if err != nil {
			f.failed = rows
			return err
		}
		p.Done, wanted, sum = p.Done+len(rows), wanted+f.wanted(), sum+float64(float64(loss)*float64(f.wanted()))
		p.Loss = sum / float64(max(wanted, 1))
		f.report()
	}
	if p.Done == 0 {
		return nil
	}
	loss, err := f.evaluate()
	if err != nil {
		return err
	}
	f.history.Epochs, p.Finished = append(f.history.Epochs, p.Epoch), true
	if loss < f.lowest || number <= f.Grace {
		f.lowest, f.history.Best = loss, number
		f.keep()
	}
	f.report()
	return nil
}

func (f *fitting[T]) report() {
	if f.Progress != nil {
		f.Progress(f.progress)
	}
}

// evaluate returns the loss of evalRows, and notes it if they are held out.
func (f *fitting[T]) evaluate() (float64, error) {
	sum, wanted := 0.0, 0
	for rows := range slices.Chunk(f.evalRows, f.Batch) {
		loss, err := f.Trainer.run(rows)
		if err != nil {
			return 0, err
		}
		sum, wanted = sum+float64(float64(loss)*float64(f.wanted())), wanted+f.wanted()
	}
	loss := sum / float64(max(wanted, 1))
	if f.progress.ValidationLoss = loss; f.history.HeldOut == nil {
		f.progress.ValidationLoss = math.NaN()
	}
	return loss, nil
}

func (f *fitting[T]) keep() {
	f.best = slices.Grow(f.best[:0], len(f.tensors))[:len(f.tensors)]
	for i, x := range f.tensors {
		f.best[i] = append(f.best[i][:0], x.W...)
	}
	f.keptAt = f.steps
}

// restore goes back to the best weights and an earlier rate. What the optimizer
// remembers belongs to later weights, so it then starts afresh.
func (f *fitting[T]) restore(rateFactor float64) {
	if f.rateFactor, f.updated = rateFactor, false; f.keptAt == f.steps {
		return
	}
	for i, x := range f.tensors {
		copy(x.W, f.best[i])
		clear(x.M)
		clear(x.V)
		x.updateCopies(f.pass.Packed())
	}
	f.steps = 0
}
