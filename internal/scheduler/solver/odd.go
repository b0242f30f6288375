package solver

import (
	"math"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// narrowToOdd fixes the loads of a layer's nodes so that an odd number are used,
// and returns false if no placement does that. The layers above have one node each.
//
// Such placements are not a set of intervals, so it looks ahead and takes the
// loads that serve rules 8 and 9 best. That is a knapsack, over at most 100 members.
func (s *state) narrowToOdd(l *layer) bool {
	if s.request.Division == framework.DivideEvenly && s.mostUsed(l)%2 == 1 {
		// The most even placements use all the nodes that they can.
		s.narrowToEven(l)
		return true
	}
	s.narrowDownward()
	k := newKnapsack(s)
	// Row 2*total+parity is the best way to put a total on the nodes so far.
	rows := 2 * (s.replicas + 1)
	best, next := k.newTable(rows), k.newTable(rows)
	best.start()
	choices := make([]uint8, l.size()*rows)
	for i := range l.size() {
		b := s.bounds[l.from+i]
		costs := k.costsOf(l.from+i, l.depth)
		next.reset(rows)
		for row := range rows {
			for load := b.lo; best.has(row) && load <= min(b.hi, s.replicas-row/2); load++ {
				if to := (row + 2*load) ^ min(load, 1); next.offer(to, best.row(row), costs.row(load)) {
					choices[i*rows+to] = uint8(load)
				}
			}
		}
		best, next = next, best
	}
	row := rows - 1
	if !best.has(row) {
		return false
	}
	for i := l.size() - 1; i >= 0; i-- {
		load := int32(choices[i*rows+row])
		s.bounds[l.from+i] = interval{load, load}
		row = (row ^ min(load, 1)) - 2*load
	}
	return true
}

// mostUsed is the most nodes of a layer that can hold a replica at once.
func (s *state) mostUsed(l *layer) int32 {
	var used, optional int32
	free := s.replicas
	for _, b := range s.bounds[l.from:l.to] {
		free -= b.lo
		if b.lo > 0 {
			used++
		} else if b.hi > 0 {
			optional++
		}
	}
	return used + min(optional, free)
}

// knapsack finds what each load of a subtree costs at best. A cost is a term
// for rule 8 at each depth below the root, and then the three of rule 9.
type knapsack struct {
	*state
	// tables holds two for each depth to work in.
	tables [][2]costTable
}

func newKnapsack(s *state) *knapsack {
	k := &knapsack{state: s, tables: make([][2]costTable, len(s.layers))}
	for depth := range k.tables {
		k.tables[depth] = [2]costTable{k.newTable(s.replicas + 1), k.newTable(s.replicas + 1)}
	}
	return k
}

// costsOf returns a row for each load in v's interval. It is valid until the next call for that depth.
func (k *knapsack) costsOf(v int32, depth int) costTable {
	b := k.bounds[v]
	best, next := k.tables[depth][0], k.tables[depth][1]
	best.reset(b.hi + 1)
	best.start()
	if v >= k.firstLeaf() {
		for load := b.lo; load <= b.hi; load++ {
			k.leafCost(best.row(load), k.clusterAt(v), int64(load))
		}
	} else {
		from, to := k.children(v)
		for child := from; child < to; child++ {
			c := k.bounds[child]
			if c.hi == 0 {
				continue
			}
			costs := k.costsOf(child, depth+1)
			next.reset(b.hi + 1)
			for total := range b.hi + 1 {
				for load := c.lo; best.has(total) && load <= min(c.hi, b.hi-total); load++ {
					next.offer(total+load, best.row(total), costs.row(load))
				}
			}
			best, next = next, best
		}
	}
	if k.request.Division == framework.DivideEvenly && slices.Contains(k.levels, k.layers[depth]) {
		for load := b.lo; load <= b.hi; load++ {
			best.row(load)[depth-1] += int64(load * load)
		}
	}
	return best
}

func (k *knapsack) leafCost(cost []int64, c *cluster, load int64) {
	clear(cost)
	switch k.request.Division {
	case framework.DivideByRoom:
		const fixedPoint = 1 << 49 // As fine as 100² of them allow.
		cost[0] = load * load * fixedPoint / c.share(ruleByRoom)
	case framework.DivideAmongFewest:
		cost[0] = min(load, 1)
	}
	for i, each := range c.rankCosts() {
		cost[len(k.layers)-1+i] = load * each
	}
}

// costTable is rows of costs. A row that nothing has reached begins with math.MaxInt64.
type costTable struct {
	terms []int64
	width int32
}

func (k *knapsack) newTable(rows int32) costTable {
	width := int32(len(k.layers) + 2)
	t := costTable{make([]int64, rows*width), width}
	t.reset(rows)
	return t
}

func (t costTable) row(i int32) []int64 { return t.terms[i*t.width : (i+1)*t.width] }

func (t costTable) has(i int32) bool { return t.terms[i*t.width] != math.MaxInt64 }

// start makes row 0 free.
func (t costTable) start() { clear(t.row(0)) }

func (t costTable) reset(rows int32) {
	for i := range rows {
		t.terms[i*t.width] = math.MaxInt64
	}
}

// offer puts a+b in a row if that is less than what it holds.
func (t costTable) offer(i int32, a, b []int64) bool {
	row := t.row(i)
	term := 0
	for term < len(row) && a[term]+b[term] == row[term] {
		term++
	}
	if term == len(row) || a[term]+b[term] > row[term] {
		return false
	}
	for ; term < len(row); term++ {
		row[term] = a[term] + b[term]
	}
	return true
}
