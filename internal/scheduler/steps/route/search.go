package route

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// The most states that a search may reach: one for the best path, and then one for any.
const (
	exactBudget = 12_000
	hastyBudget = 10_000
)

// removeFirstCost outweighs the exposed steps of any path, so that a path removes first as seldom as it can.
const removeFirstCost = 4 * model.MaxMembers

// pricing says what a step costs, or that it is ruled out.
type pricing func(direct, exposed bool) (cost int32, allowed bool)

// leastExposed returns a direct path with the fewest exposed steps.
func (t *terrain) leastExposed() []step {
	path, found := t.cheapest(func(direct, exposed bool) (int32, bool) {
		if exposed {
			return 1, direct
		}
		return 0, direct
	})
	if found {
		return path
	}
	// The order of choices alone stays within the bounds wherever any order does.
	for at := t.start(); at.distance > 0; {
		next := slices.IndexFunc(t.choices, func(s step) bool { return at.isDirect(s) && at.allows(s) })
		if _, forced := at.forcesRemoval(); forced {
			next = slices.IndexFunc(t.choices, func(s step) bool { return at.isDirect(s) && s.change == remove })
		}
		if next < 0 {
			next = slices.IndexFunc(t.choices, at.isDirect)
		}
		at.take(t.choices[next])
		path = append(path, t.choices[next])
	}
	return path
}

// shortestSafe returns a path without an exposed step. Each step away from the target makes it two longer.
func (t *terrain) shortestSafe() ([]step, bool) {
	return t.cheapest(func(direct, exposed bool) (int32, bool) {
		if direct {
			return 0, !exposed
		}
		return 1, !exposed
	})
}

// cheapest is Dijkstra's search. If that runs out of budget, it heads for the target at any cost.
func (t *terrain) cheapest(price pricing) (path []step, found bool) {
	exact := &search{price: price, budget: exactBudget}
	if path, found = exact.run(t); found || len(exact.queue) == 0 {
		return path, found
	}
	return (&search{price: price, budget: hastyBudget, hasty: true}).run(t)
}

type search struct {
	price  pricing
	budget int
	hasty  bool
	// nodes begins with the start.
	nodes []node
	// queue is a heap of indexes into nodes.
	queue []int32
	// costs holds the least cost at which each state was reached.
	costs map[uint64]int32
}

// node is a state, as the step that led to it.
type node struct {
	step
	previous, depth int32
	cost, distance  int32
	// key identifies the counts. A collision could hide a path, and never make one unsafe.
	key uint64
}

func (s *search) run(t *terrain) (path []step, found bool) {
	at, current := t.start(), int32(0)
	s.nodes, s.queue, s.costs = []node{{distance: at.distance}}, []int32{0}, map[uint64]int32{0: 0}
	for len(s.queue) > 0 && len(s.nodes) < s.budget {
		next := s.queue[0]
		heap.Pop(s)
		if n := s.nodes[next]; n.cost > s.costs[n.key] {
			continue
		}
		s.walk(at, current, next)
		if current = next; at.distance == 0 {
			for ; current != 0; current = s.nodes[current].previous {
				path = append(path, s.nodes[current].step)
			}
			slices.Reverse(path)
			return path, true
		}
		s.expand(at, current)
	}
	return nil, false
}

// walk moves a position from one node to another, by way of their common ancestor.
func (s *search) walk(at *position, from, to int32) {
	switch a, b := s.nodes[from], s.nodes[to]; {
	case from == to:
	case a.depth >= b.depth:
		at.take(step{a.stop, -a.change})
		s.walk(at, a.previous, to)
	default:
		s.walk(at, from, b.previous)
		at.take(b.step)
	}
}

func (s *search) expand(at *position, current int32) {
	from := s.nodes[current]
	afterAdd, afterRemove := at.fatal(add), at.fatal(remove)
	_, forced := at.forcesRemoval()
	for _, choice := range at.choices {
		removesFirst := forced && choice.change == remove && at.isDirect(choice)
		if !removesFirst && !at.allows(choice) {
			continue
		}
		fatal := afterAdd
		if choice.change == remove {
			fatal = afterRemove
		}
		direct := at.isDirect(choice)
		cost, allowed := s.price(direct, at.exposes(choice, fatal))
		if !allowed {
			continue
		}
		if removesFirst {
			cost += removeFirstCost
		}
		to := node{choice, current, from.depth + 1, from.cost + cost, from.distance + 1, from.key + choice.key()}
		if direct {
			to.distance = from.distance - 1
		}
		if known, seen := s.costs[to.key]; seen && (s.hasty || known <= to.cost) {
			continue
		}
		s.costs[to.key] = to.cost
		s.nodes = append(s.nodes, to)
		s.queue = append(s.queue, int32(len(s.nodes)-1))
		heap.Fix(s, len(s.queue)-1)
	}
}

// key is a fixed random number for the stop, which a removal takes back.
func (s step) key() uint64 {
	x := uint64(s.stop+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	return (x ^ x>>27) * uint64(s.change)
}

func (s *search) Len() int { return len(s.queue) }

func (s *search) Swap(i, j int) { s.queue[i], s.queue[j] = s.queue[j], s.queue[i] }

func (s *search) Less(i, j int) bool {
	a, b := &s.nodes[s.queue[i]], &s.nodes[s.queue[j]]
	first, second := a.cost-b.cost, a.distance-b.distance
	if s.hasty {
		first, second = second, first
	}
	return cmp.Or(first, second, s.queue[i]-s.queue[j]) < 0
}

func (s *search) Push(index any) { s.queue = append(s.queue, index.(int32)) }

// Pop returns nothing, since boxing the index would allocate.
func (s *search) Pop() any {
	s.queue = s.queue[:len(s.queue)-1]
	return nil
}
