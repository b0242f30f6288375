package main

import "time"

// brokenLink is the way from one cluster's pods to another's, while faults are in force on it.
type brokenLink struct {
	faults int
	since  instant
}

// reaches reports whether this cluster's pods get answers from another's.
func (c *cluster) reaches(other *cluster) bool { return c.broken[other.index].faults == 0 }

// linked is what two servers need.
func linked(a, b *cluster) bool { return a.reaches(b) && b.reaches(a) }

func (c *cluster) breakLink(to *cluster, lasting time.Duration) {
	if c == to {
		return
	}
	link := &c.broken[to.index]
	if link.faults++; link.faults == 1 {
		link.since = c.now
	}
	c.after(lasting, func() { link.faults-- })
}

// split is the shape of a partition between pods. The hub still reaches every cluster.
type split struct {
	words  string
	breaks func(from, to *cluster) bool
}

func onlyLinksOf(one *cluster) split {
	return split{one.name + " has the only links", func(from, to *cluster) bool { return from != one && to != one }}
}

func (w *world) partitionMembers(lasting time.Duration) {
	one, other := w.victim(), w.victim()
	oneWay := func(from, to *cluster) bool { return from == one && to == other }
	w.split(lasting, pick(w.clock,
		split{one.name + " does not reach " + other.name, oneWay},
		split{one.name + " has no link with " + other.name, func(a, b *cluster) bool { return oneWay(a, b) || oneWay(b, a) }},
		split{one.name + " has no links", func(from, to *cluster) bool { return from == one || to == one }},
		split{one.name + " is reached by none", func(_, to *cluster) bool { return to == one }},
		onlyLinksOf(one),
	))
}

func (w *world) split(lasting time.Duration, shape split) {
	for _, from := range w.clusters {
		for _, to := range w.clusters {
			if shape.breaks(from, to) {
				from.breakLink(to, lasting)
			}
		}
	}
	w.note("FAULT: among the pods, %s for %.0fs", shape.words, lasting.Seconds())
	w.ensemble.refresh()
	w.after(lasting, func() {
		w.note("it is over that %s", shape.words)
		w.ensemble.refresh()
	})
}
