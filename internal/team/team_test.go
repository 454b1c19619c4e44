package team

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type jobFunc func(member, task int)

func (f jobFunc) Do(member, task int) { f(member, task) }

func TestEveryTaskIsDoneOnce(t *testing.T) {
	team := New(4)
	var perMember [4]int // unguarded, so the race detector sees two goroutines that are one member
	for round := range 2000 {
		counts := make([]int, 1+round%9)
		if team.End(); round%3 != 0 {
			team.Begin()
		}
		team.Share(jobFunc(func(member, task int) {
			counts[task]++
			perMember[member]++
			if round%10 == 0 {
				runtime.Gosched() // lets the helpers start
			}
		}), len(counts), 4)
		for task, count := range counts {
			if count != 1 {
				t.Fatalf("round %d: task %d was done %d times", round, task, count)
			}
		}
	}
	team.End()
}

// shareWithAll runs a task on every member. None can finish until all are under way.
func shareWithAll(team *Team, then func(member int)) {
	var together sync.WaitGroup
	together.Add(team.Size())
	team.Share(jobFunc(func(member, _ int) {
		together.Done()
		together.Wait()
		then(member)
	}), team.Size(), team.Size())
}

func waitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Errorf("waited in vain until %s", what)
			return
		}
	}
}

func TestTheLastHelperWakesTheCaller(t *testing.T) {
	team := New(3)
	for range 10 {
		var finished atomic.Int64
		shareWithAll(team, func(member int) {
			if member > 0 {
				waitUntil(t, "the caller sleeps", func() bool { return team.asleep.Load() || finished.Load() > 0 })
				finished.Add(1)
			}
		})
		if finished.Load() != 2 {
			t.Fatal("Share has returned before its tasks")
		}
		waitUntil(t, "the helpers leave", func() bool { return team.seated.Load()+team.starting.Load() == 0 })
	}
}

func TestHelpersStayBetweenJobsAndNoLonger(t *testing.T) {
	team := New(2)
	team.patience = time.Hour
	team.Begin()
	shareWithAll(team, func(int) {})
	if time.Sleep(20 * time.Millisecond); team.seated.Load() != 1 {
		t.Error("the helper has left early")
	}
	team.End()
	waitUntil(t, "the helper leaves", func() bool { return team.seated.Load() == 0 })
}

func TestHelpersWaitForTheNextCallOnlyInALoop(t *testing.T) {
	team := New(2)
	team.loopGap = time.Hour
	call := func() {
		team.Begin()
		shareWithAll(team, func(int) {})
		team.End()
	}
	call()
	waitUntil(t, "the helper leaves after a lone call", func() bool { return team.seated.Load() == 0 })
	call()
	if time.Sleep(20 * time.Millisecond); team.seated.Load() != 1 {
		t.Error("the helper has left a loop")
	}
	team.lastEnd = team.lastEnd.Add(-2 * time.Hour)
	call()
	waitUntil(t, "the helper leaves after a pause", func() bool { return team.seated.Load() == 0 })
}

// In a busy process, helpers do not get to start. Here they are held back.
func TestTheCallerNeverWaitsForAHelperToStart(t *testing.T) {
	team, gate := New(2), make(chan struct{})
	var started sync.WaitGroup
	started.Add(1) // a second goroutine would panic
	team.help = func() {
		<-gate
		team.runHelper()
		started.Done()
	}
	done := 0
	for range 100 {
		team.Share(jobFunc(func(member, _ int) {
			waitUntil(t, "a helper is on its way", func() bool { return team.starting.Load() > 0 })
			done += 1 + 1000*member
		}), 4, 2)
	}
	close(gate)
	if started.Wait(); done != 400 {
		t.Errorf("the count is %d", done)
	}
}

// Users' tests share a network, and with it its pooled teams, between bubbles and the world outside.
func TestATeamOutlivesItsSynctestBubble(t *testing.T) {
	var team *Team
	synctest.Test(t, func(*testing.T) {
		team = New(2)
		team.Share(jobFunc(func(int, int) {}), 4, 2)
	})
	shareWithAll(team, func(member int) {
		if member > 0 {
			waitUntil(t, "the caller sleeps", team.asleep.Load)
		}
	})
}

// With one processor, a goroutine that yielded would let the other run.
func TestTheCallerDoesNotYield(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	team, yields := New(2), 0
	const rounds = 20
	for range rounds {
		var ran atomic.Bool
		go ran.Store(true)
		if team.Share(jobFunc(func(int, int) {}), 4, 2); ran.Load() {
			yields++
		}
		time.Sleep(time.Millisecond)
	}
	if yields > rounds/2 { // the runtime may preempt now and then
		t.Errorf("another goroutine ran during %d of %d jobs", yields, rounds)
	}
}

// In a bubble the clock stands still, as a coarse one does between its ticks.
func TestPollingEndsThoughTheClockStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		polls := 0
		if poll(patience, func() bool { polls++; return polls > 100_000 }) {
			t.Error("only the clock ends the polling")
		}
	})
}
