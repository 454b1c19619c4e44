package team

import (
	"sync"
	"time"
)

// Helpers are started by a timer that is due at once, not by the caller. The
// scheduler keeps a thread's newest goroutine for that thread, and an idle one
// sleeps for about 50 µs before it steals it. But it runs a due timer at once.
//
// All teams share the timer. One of their own could be made in a bubble of
// testing/synctest, and using it outside would then end the program.
var alarm = stoppedTimer(startHelpers)

// shortHanded lists the teams that have asked for helpers. Its lock also guards their wanted.
var shortHanded struct {
	sync.Mutex
	teams []*Team
}

func stoppedTimer(f func()) *time.Timer {
	timer := time.AfterFunc(time.Hour, f)
	timer.Stop()
	return timer
}

// recruit asks for helpers, and does not wait for them.
func (t *Team) recruit(helpers int) {
	if int64(helpers) <= t.seated.Load() {
		return
	}
	shortHanded.Lock()
	if t.wanted == 0 {
		shortHanded.teams = append(shortHanded.teams, t)
	}
	t.wanted = int64(helpers)
	shortHanded.Unlock()
	alarm.Reset(0)
}

func startHelpers() {
	for {
		t, missing := nextShortHanded()
		if t == nil {
			return
		}
		for range missing {
			go t.help()
		}
	}
}

// nextShortHanded takes a team off the list, and counts the helpers that it lacks as starting.
// They are started outside the lock, because a caller that blocks on it loses its processor.
func nextShortHanded() (t *Team, missing int64) {
	shortHanded.Lock()
	defer shortHanded.Unlock()
	last := len(shortHanded.teams) - 1
	if last < 0 {
		return nil, 0
	}
	t, shortHanded.teams[last] = shortHanded.teams[last], nil
	shortHanded.teams = shortHanded.teams[:last]
	if t.hasTask() { // in a busy process the job is usually over by now
		missing = max(t.wanted-t.seated.Load()-t.starting.Load(), 0)
	}
	t.wanted = 0
	t.starting.Add(missing)
	return t, missing
}
