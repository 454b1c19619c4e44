package train

import (
	"errors"
	"fmt"

	"github.com/fastforward/fastforward/dot"
	"github.com/fastforward/fastforward/forward"
	"github.com/fastforward/fastforward/internal/grad"
	"github.com/fastforward/fastforward/internal/graph"
	"github.com/fastforward/fastforward/internal/kernel"
	"github.com/fastforward/fastforward/internal/network"
	"github.com/fastforward/fastforward/internal/plan"
	"github.com/fastforward/fastforward/internal/team"
	block "github.com/fastforward/fastforward/train/internal/kernel"
)

// A Trainer holds its own copy of a network's weights, and improves them. One
// goroutine at a time may use it.
type Trainer[T dot.Float] struct {
	structure *graph.Graph[T] // of the network, without its numbers
	settings  network.Settings
	loss      Loss

	optimizer  Optimizer
	rateFactor float64
	steps      int64
	updated    bool            // since the start, or since Fit went back to its best weights
	update     block.Update[T] // of the step at hand

	// pass runs the network, the loss and the gradients, from table to outputs.
	pass         *network.Network[T]
	table        table[T]
	outputs      []value[T]
	extents      []*extent   // of the outputs
	flops        int64       // for each row, or each step
	operands     []*value[T] // the inputs and outputs that tensors read
	rows, blocks int         // of the batch at hand

	tensors []*tensor[T]
	tasks   []task[T]

	sums    *kernel.Set[T]
	kernels *block.Set[T]
	team    *team.Team
	members []member[T]

	one, mean [1]T // here, so that handing them to a kernel does not allocate
}

// A member is the memory of one of the team's goroutines.
type member[T dot.Float] struct {
	in, out  []forward.Data // a block of rows
	squares  []float64      // of each operand, in the blocks that it has run
	err      error          // of the first of those that failed
	failedAt int
	gradient block.Block[T]
}

var errUnbuilt = errors.New("the trainer was not made by New")

// New returns a trainer that starts from the weights of n, which it leaves
// alone. It uses the path and the number of threads that n was given.
//
// It trains dense layers, tables and parameters, but not constants such as a
// scaler's. An operation that has no gradient, such as [forward.Step], is an
// error unless nothing before it is trained.
func New[T dot.Float](n *forward.Network[T], loss Loss, o Optimizer, opts ...Option) (*Trainer[T], error) {
	source := (*network.Network[T])(n)
	if err := source.Check(); err != nil {
		return nil, err
	}
	if int(loss) >= len(losses) {
		return nil, fmt.Errorf("%d is not a loss", loss)
	}
	if o == nil {
		return nil, errors.New("the optimizer is nil")
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	g := source.Graph()
	chosen, err := newOptions(opts)
	if err != nil {
		return nil, err
	}
	trained, err := trainedParameters(g, chosen)
	if err != nil {
		return nil, err
	}
	b, err := newBackward(g, loss, chosen.classWeights, trained)
	if err != nil {
		return nil, err
	}
	s := source.Settings()
	t := &Trainer[T]{
		structure: source.Structure(), settings: s, loss: loss,
		optimizer: o, rateFactor: 1, update: rounded[T](o.update(1, 1, 1)),
		table: newTable(b.Graph),
		sums:  kernel.For[T](s.Path), kernels: block.For[T](s.Path), team: team.New(s.Threads), one: [1]T{1},
	}
	if t.pass, err = network.Compile(b.Clone(), network.Settings{Path: s.Path, Threads: 1}); err != nil {
		return nil, err
	}
	for _, out := range b.Outputs {
		t.outputs = append(t.outputs, value[T]{name: out.Name, width: out.Width, extent: t.extentOf(out.Field), kind: out.Type})
	}
	t.addTensors(b)
	for range t.team.Size() {
		t.members = append(t.members, member[T]{
			in: make([]forward.Data, len(b.Inputs)), out: make([]forward.Data, len(b.Outputs)),
			squares: make([]float64, len(t.operands)), gradient: block.NewBlock[T](),
		})
	}
	for _, op := range t.pass.Operations() {
		t.flops += int64(op.FLOPs)
	}
	return t, nil
}

func (t *Trainer[T]) addTensors(b *backward[T]) {
	values := map[graph.Value]*value[T]{{}: nil}
	valueOf := func(v graph.Value) *value[T] {
		if _, known := values[v]; !known {
			if port := b.ports[v]; port < 0 {
				values[v] = &t.table.fields[^port].batch
			} else {
				values[v] = &t.outputs[port]
			}
			t.operands = append(t.operands, values[v])
		}
		return values[v]
	}
	terms := make([][]grad.Term, len(b.Parameters))
	for _, term := range b.terms {
		terms[term.Parameter] = append(terms[term.Parameter], term)
	}
	program, _ := t.pass.Packed()
	copies := make([][]plan.PackedTensor, len(b.Parameters))
	for _, d := range program.PackedTensors() {
		if d.Parameter != graph.None {
			copies[d.Parameter] = append(copies[d.Parameter], d)
		}
	}
	for i := range terms {
		if terms[i] == nil {
			continue
		}
		x := t.newTensor(&b.Parameters[i], terms[i], copies[i], valueOf)
		t.tensors, t.tasks = append(t.tensors, x), append(t.tasks, x.tasks()...)
	}
}

func (t *Trainer[T]) check() error {
	if t == nil || t.pass == nil {
		return errUnbuilt
	}
	return nil
}

// Network returns a new network with the weights so far, and all else as in the one given to [New].
func (t *Trainer[T]) Network() (*forward.Network[T], error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	g := t.structure.Clone()
	copy(g.Parameters, t.pass.Graph().Parameters)
	n, err := network.Compile(g, t.settings)
	return (*forward.Network[T])(n), err
}

// Weights returns the weights so far, for [forward.Network.SetWeights] on the network given to [New].
func (t *Trainer[T]) Weights() ([]T, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	return t.pass.Weights()
}

// ScaleRate sets the learning rate of later steps to the optimizer's times a
// factor from 0 to 1, for a warm-up or a decay.
func (t *Trainer[T]) ScaleRate(factor float64) error {
	if err := t.check(); err != nil {
		return err
	}
	if !(factor >= 0 && factor <= 1) {
		return fmt.Errorf("the factor is %v, but must be from 0 to 1", factor)
	}
	t.rateFactor = factor
	return nil
}
