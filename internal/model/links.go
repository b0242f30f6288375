package model

import (
	"math/big"
	"slices"
)

// Links says, for each member's id, which members it reaches. A member with
// no entry, or an empty one, is taken to reach all: nothing is known against it.
type Links map[int32][]int32

// groupSearchLimit bounds the groups that LargestGroup tries. Partitions of real networks need about one for each member.
const groupSearchLimit = 5000

// Reaches reports whether one member reaches another. A member always reaches itself.
func (l Links) Reaches(from, to int32) bool {
	return from == to || len(l[from]) == 0 || slices.Contains(l[from], to)
}

// LargestGroup is the size of the largest set among ids whose members all reach each other, both ways.
// On links so tangled that the search is cut short, it returns the largest that it found, and so errs low.
func (l Links) LargestGroup(ids []int32) int32 {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(l) == 0 {
		return int32(len(ids))
	}
	search := groupSearch{linked: make([]big.Int, len(ids)), triesLeft: groupSearchLimit}
	everyone := new(big.Int)
	for i, from := range ids {
		everyone.SetBit(everyone, i, 1)
		for j, to := range ids[:i] {
			if l.Reaches(from, to) && l.Reaches(to, from) {
				search.linked[i].SetBit(&search.linked[i], j, 1)
				search.linked[j].SetBit(&search.linked[j], i, 1)
			}
		}
	}
	search.extend(0, everyone)
	return search.largest
}

// groupSearch is a branch-and-bound search for a maximum clique. Sets of members are bits, by index.
type groupSearch struct {
	linked    []big.Int
	largest   int32
	triesLeft int
}

// extend grows a group of the given size by the candidates, each of which is linked with all of that group.
func (s *groupSearch) extend(size int32, candidates *big.Int) {
	s.largest = max(s.largest, size)
	for _, candidate := range slices.Backward(s.withBounds(candidates)) {
		if size+candidate.bound <= s.largest || s.triesLeft == 0 {
			return
		}
		s.triesLeft--
		s.extend(size+1, new(big.Int).And(candidates, &s.linked[candidate.index]))
		candidates.SetBit(candidates, candidate.index, 0)
	}
}

// boundedCandidate is a member, and the size of the largest group that it and those listed before it could form.
type boundedCandidate struct {
	index int
	bound int32
}

// withBounds splits the candidates into sets without any link inside. A group takes at most one member from each such set.
func (s *groupSearch) withBounds(candidates *big.Int) []boundedCandidate {
	var bounded []boundedCandidate
	remaining, unlinked := new(big.Int).Set(candidates), new(big.Int)
	for sets := int32(1); remaining.Sign() != 0; sets++ {
		unlinked.Set(remaining)
		for unlinked.Sign() != 0 {
			index := int(unlinked.TrailingZeroBits())
			bounded = append(bounded, boundedCandidate{index, sets})
			remaining.SetBit(remaining, index, 0)
			unlinked.SetBit(unlinked, index, 0).AndNot(unlinked, &s.linked[index])
		}
	}
	return bounded
}
