package main

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"time"
)

// instant is the virtual time since a history began.
type instant = time.Duration

const forever instant = math.MaxInt64

var beginning = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// clock runs events in order of time, and is a history's only source of chance.
type clock struct {
	*rand.Rand
	now    instant
	events agenda
	serial int
}

type event struct {
	at     instant
	serial int
	run    func()
}

type agenda []*event

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].serial < a[j].serial
}
func (a *agenda) Push(e any) { *a = append(*a, e.(*event)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

func (c *clock) time() time.Time { return beginning.Add(c.now) }

func (c *clock) at(when instant, run func()) {
	c.serial++
	heap.Push(&c.events, &event{when, c.serial, run})
}

func (c *clock) after(delay time.Duration, run func()) { c.at(c.now+delay, run) }

func (c *clock) runNext() {
	next := heap.Pop(&c.events).(*event)
	c.now = next.at
	next.run()
}

func (c *clock) chance(percent int) bool { return c.IntN(100) < percent }

func (c *clock) between(least, most time.Duration) time.Duration {
	return least + time.Duration(c.Int64N(int64(most-least)+1))
}

func pick[T any](c *clock, choices ...T) T { return choices[c.IntN(len(choices))] }

// link carries changes from one component to the next: late, but in order unless it is jumbled.
type link struct {
	name  string
	clock *clock
	usual time.Duration
	// Until slowUntil a change takes up to slowBy, and until jumbledUntil it can overtake earlier ones.
	slowBy                  time.Duration
	slowUntil, jumbledUntil instant
	last                    instant
	// drops counts the times that all changes on their way were lost.
	drops int
}

func (l *link) send(deliver func()) {
	c, most := l.clock, l.usual
	if c.now < l.slowUntil {
		most = l.slowBy
	}
	arrival := c.now + c.between(most/10, most)
	if l.last = max(l.last, arrival); c.now >= l.jumbledUntil {
		arrival = l.last
	}
	drops := l.drops
	c.at(arrival, func() {
		if l.drops == drops {
			deliver()
		}
	})
}

func (l *link) drop() { l.drops++ }

// loop is a controller: however often it is poked, it runs once, a little later, on what is true then.
type loop struct {
	*link
	pending bool
	run     func()
}

func (l *loop) poke() {
	if l.pending {
		return
	}
	l.pending = true
	l.send(func() {
		l.pending = false
		l.run()
	})
}
