package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fastforward/fastforward/bench"
	"github.com/fastforward/fastforward/forward"
)

type entry = bench.Entry[float32]

// A heat is one model at one batch size, as every library gets it.
type heat struct {
	model
	feed     bench.Feed[float32]
	threads  int
	cleanUps []func() error
}

func (h *heat) onClose(cleanUp func() error) { h.cleanUps = append(h.cleanUps, cleanUp) }

func (h *heat) close() error {
	var err error
	for _, cleanUp := range slices.Backward(h.cleanUps) {
		err = errors.Join(err, cleanUp())
	}
	return err
}

// A peer enters a heat, or returns errors.ErrUnsupported if it cannot run the model.
type peer struct {
	name  string
	enter func(*heat) (entry, error)
}

var (
	runtimePeer = peer{runtimeName, enterRuntime}
	goPeers     = []peer{{simdName, enterSIMD}, {gonumName, enterGonum}, {gonnxName, enterGonnx}}
)

// ours enters fastforward with the given number of threads.
func (s settings) ours(name string, threads int) peer {
	return peer{name, func(h *heat) (entry, error) {
		net, err := h.network(forward.WithPath(s.path), forward.WithThreads(threads))
		if err != nil {
			return entry{}, err
		}
		return bench.NetworkEntry(name, net, h.feed), nil
	}}
}

// A shape is a model and the batch sizes at which it is raced.
type shape struct {
	name  string
	build func() model
	rows  []int
}

func workloadShape(w bench.Workload, rows ...int) shape {
	return shape{w.Name, func() model { return stack(w) }, rows}
}

// networkSuite races fastforward against those of peers that s selects.
func (s settings) networkSuite(name, title string, threads int, peers []peer, shapes []shape) suite {
	peers = slices.DeleteFunc(slices.Clone(peers), func(p peer) bool { return !s.peers.MatchString(p.name) })
	field := append([]peer{s.ours(ourName, threads)}, peers...)
	result := suite{name: name, title: title}
	for _, p := range peers {
		result.peers = append(result.peers, p.name)
	}
	for _, sh := range shapes {
		for _, rows := range sh.rows {
			result.cells = append(result.cells, cell{sh.name, rows, func() (outcome, error) {
				m := sh.build()
				h := &heat{model: m, feed: bench.NewFeed[float32](rows, m.inputs(), m.zeros), threads: threads}
				o, err := s.runHeat(h, field)
				return o, errors.Join(err, h.close())
			}})
		}
	}
	return result
}

func (s settings) runHeat(h *heat, field []peer) (outcome, error) {
	var entries []entry
	for _, p := range field {
		e, err := p.enter(h)
		if errors.Is(err, errors.ErrUnsupported) {
			continue
		}
		if err != nil {
			return outcome{}, fmt.Errorf("%s: %w", p.name, err)
		}
		e.Name = p.name
		entries = append(entries, e)
	}
	return checkAndRace(entries, h.feed.Len(), h.flops()*float64(h.feed.Rows()), s.budget)
}
