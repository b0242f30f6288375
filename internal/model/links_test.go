package model

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func upTo(n int32) []int32 {
	ids := make([]int32, n)
	for i := range ids {
		ids[i] = int32(i) + 1
	}
	return ids
}

func linksWhere(ids []int32, reaches func(from, to int32) bool) Links {
	links := Links{}
	for _, from := range ids {
		links[from] = slices.DeleteFunc(slices.Clone(ids), func(to int32) bool { return from != to && !reaches(from, to) })
	}
	return links
}

func TestLargestGroup(t *testing.T) {
	all := upTo(MaxMembers)
	for name, test := range map[string]struct {
		links Links
		ids   []int32
		want  int32
	}{
		"nobody":                    {Links{1: {1}}, nil, 0},
		"nothing is known":          {nil, []int32{1, 2, 3, 3}, 3},
		"an empty entry is unknown": {Links{1: {}, 2: {1, 2}}, []int32{1, 2}, 2},
		"a link in one direction":   {Links{1: {1}}, []int32{1, 2}, 1},
		"only the leader's links":   {Links{2: {1, 2}, 3: {1, 3}, 4: {1, 4}}, upTo(4), 2},
		"and without that leader":   {Links{2: {1, 2}, 3: {1, 3}, 4: {1, 4}}, []int32{2, 3, 4}, 1},
		"a hundred, all linked":     {linksWhere(all, func(_, _ int32) bool { return true }), all, 100},
		"a hundred, split":          {linksWhere(all, func(a, b int32) bool { return (a <= 49) == (b <= 49) }), all, 51},
		"a hundred, cut in pairs":   {linksWhere(all, func(a, b int32) bool { return (a-1)/2 != (b-1)/2 }), all, 50},
		"a ring of five regions":    {linksWhere(all, func(a, b int32) bool { return (a%5-b%5+5)%5 != 2 }), all, 40},
	} {
		if got := test.links.LargestGroup(test.ids); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestLargestGroupAgainstBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		ids, density := upTo(1+random.Int32N(10)), 0.5+random.Float64()/2
		links := linksWhere(ids, func(_, _ int32) bool { return random.Float64() < density })
		delete(links, random.Int32N(11))
		var want int32
		for subset := range 1 << len(ids) {
			group := slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return subset>>(id-1)&1 == 0 })
			missesAnother := func(from int32) bool {
				reached, known := links[from]
				return known && slices.ContainsFunc(group, func(to int32) bool { return !slices.Contains(reached, to) })
			}
			if !slices.ContainsFunc(group, missesAnother) {
				want = max(want, int32(len(group)))
			}
		}
		if got := links.LargestGroup(ids); got != want {
			t.Fatalf("got %d, want %d, for %v", got, want, links)
		}
	}
}

// Twenty rings of five cut links allow two members each, while the search's bound allows three: a full search would not end.
func TestLargestGroupErrsLowOnTangledLinks(t *testing.T) {
	all := upTo(MaxMembers)
	links := linksWhere(all, func(a, b int32) bool { return (a-1)/5 != (b-1)/5 || (a-b+5)%5 != 1 })
	if got := links.LargestGroup(all); got < 20 || got > 40 {
		t.Errorf("got %d, want at most the true 40, and at least one of each ring", got)
	}
}
