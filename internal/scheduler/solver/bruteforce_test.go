package solver_test

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// This file restates the rules as plainly as it can, and shares no code with the solver.

// grade is a placement's costs, from the strongest rule to rule 8.
type grade []*big.Rat

func (g grade) compare(h grade) int { return slices.CompareFunc(g, h, (*big.Rat).Cmp) }

func valueAt(level v1alpha1.Level, c framework.Candidate) string {
	switch {
	case level == "cluster":
		return c.Name
	case c.Location == nil:
		return ""
	case level == "provider":
		return c.Location.Provider
	case level == "region", level == "zone":
		return c.Location.Region
	}
	return c.Location.Labels[string(level[len("label:"):])]
}

func zonesAt(level v1alpha1.Level, c framework.Candidate) []string {
	if level != "zone" || c.Location == nil {
		return nil
	}
	return c.Location.Zones
}

// worstLoss tries every outage that could happen, also in places that no cluster names.
func worstLoss(r *framework.Request, level v1alpha1.Level, counts []int32) int32 {
	if level == "zone" {
		return worstZoneLoss(r, counts)
	}
	return worstWholeLoss(r, level, counts)
}

// worstWholeLoss takes all of a cluster's replicas to be lost together.
func worstWholeLoss(r *framework.Request, level v1alpha1.Level, counts []int32) int32 {
	values, zones := []string{"elsewhere"}, []string{"elsewhere"}
	for i, c := range r.Candidates {
		if counts[i] > 0 {
			values, zones = append(values, valueAt(level, c)), append(zones, zonesAt(level, c)...)
		}
	}
	slices.Sort(values)
	slices.Sort(zones)
	values, zones = slices.Compact(values), slices.Compact(zones)
	var worst int32
	for _, value := range values {
		for _, zone := range zones {
			var lost int32
			for i, c := range r.Candidates {
				if counts[i] == 0 {
					continue
				}
				own, ownZones := valueAt(level, c), zonesAt(level, c)
				if (own == "" || own == value) && (len(ownZones) == 0 || slices.Contains(ownZones, zone)) {
					lost += counts[i]
				}
			}
			worst = max(worst, lost)
		}
	}
	return worst
}

func ownLoads(r *framework.Request, level v1alpha1.Level, counts []int32) map[string]int32 {
	loads := map[string]int32{}
	for i, c := range r.Candidates {
		if counts[i] > 0 {
			loads[valueAt(level, c)+"/"+strings.Join(zonesAt(level, c), ",")] += counts[i]
		}
	}
	return loads
}

func knownDomains(level v1alpha1.Level, c framework.Candidate) (domains []string) {
	if value := valueAt(level, c); level != "zone" && value != "" {
		return []string{value}
	}
	for _, zone := range zonesAt(level, c) {
		domains = append(domains, valueAt(level, c)+"/"+zone)
	}
	return domains
}

func needed(r *framework.Request) int32 {
	if r.Mode == v1alpha1.ModeQuorum {
		return max(r.MinAvailable, r.Replicas/2+1)
	}
	return max(r.MinAvailable, 1)
}

// mightHold counts the replicas that might be in a named domain.
func mightHold(r *framework.Request, bound framework.Bound, counts []int32) (load int32) {
	value, zone := bound.Domain, ""
	if bound.Level == "zone" {
		if value, zone, _ = strings.Cut(bound.Domain, "/"); zone == "" {
			value, zone = "", value
		}
	}
	for i, c := range r.Candidates {
		own, ownZones := valueAt(bound.Level, c), zonesAt(bound.Level, c)
		if (own == "" || value == "" || own == value) && (len(ownZones) == 0 || slices.Contains(ownZones, zone)) {
			load += counts[i]
		}
	}
	return load
}

func keepsBounds(r *framework.Request, counts []int32) bool {
	for _, bound := range r.AtMost {
		load := mightHold(r, bound, counts)
		if bound.Domain == "" {
			load = worstWholeLoss(r, bound.Level, counts)
		}
		if load > bound.Count {
			return false
		}
	}
	for _, bound := range r.AtLeast {
		var load int32
		for i, c := range r.Candidates {
			if domains := knownDomains(bound.Level, c); len(domains) == 1 && strings.HasSuffix("/"+domains[0], "/"+bound.Domain) {
				load += counts[i]
			}
		}
		if load < bound.Count {
			return false
		}
	}
	return true
}

func keepsRuleOne(r *framework.Request, counts []int32) bool {
	var total, used int32
	for i, c := range r.Candidates {
		if counts[i] < c.Min || counts[i] > c.Max {
			return false
		}
		total += counts[i]
		used += min(counts[i], 1)
	}
	if total != r.Replicas || r.Mode == v1alpha1.ModeQuorum && used > 24 {
		return false
	}
	if !keepsBounds(r, counts) {
		return false
	}
	for _, level := range r.Survive {
		if total-worstLoss(r, level, counts) < needed(r) {
			return false
		}
	}
	for _, group := range r.Groups {
		known, unknown := map[string]bool{}, map[string]bool{}
		for i, c := range r.Candidates {
			if counts[i] == 0 {
				continue
			}
			domains := knownDomains(group.Level, c)
			for _, domain := range domains {
				known[domain] = true
			}
			if len(domains) == 0 {
				unknown[valueAt(group.Level, c)] = true
			}
		}
		if len(known) < int(group.Min) || group.Max > 0 && len(known)+len(unknown) > int(group.Max) {
			return false
		}
	}
	in := r.MajorityIn
	if in == nil {
		return true
	}
	loads := map[string]int32{}
	for i, c := range r.Candidates {
		domains := knownDomains(in.Level, c)
		if len(domains) == 1 && (in.Domain == "" || domains[0] == in.Domain || strings.HasSuffix(domains[0], "/"+in.Domain)) {
			loads[domains[0]] += counts[i]
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(loads)), func(load int32) bool { return 2*load > total })
}

// unknownTime is far above any sum of the round trips that the tests draw.
const unknownTime = 1000 * time.Hour

func roundTrip(r *framework.Request, a, b string) time.Duration {
	if trip, known := r.Writes.RoundTrips[a][b]; known || a == b && a != "" {
		return trip
	}
	return unknownTime
}

// rule4a is the leader's place in leader-in, and then the write time. It tries every member as the leader.
func rule4a(r *framework.Request, counts []int32) grade {
	if r.Writes == nil {
		return nil
	}
	var members []framework.Candidate
	for i, c := range r.Candidates {
		members = append(members, slices.Repeat([]framework.Candidate{c}, int(counts[i]))...)
	}
	var leaders []grade
	var times []time.Duration
	var sum time.Duration
	for _, leader := range members {
		var fromClients, toMembers []time.Duration
		for _, clients := range r.Writes.ClientsIn {
			fromClients = append(fromClients, roundTrip(r, clients, valueAt("region", leader)))
		}
		for _, member := range members {
			toMembers = append(toMembers, roundTrip(r, valueAt("region", leader), valueAt("region", member)))
		}
		slices.Sort(toMembers)
		took := min(slices.Max(fromClients)+toMembers[len(members)/2], unknownTime)
		place := slices.IndexFunc(r.Writes.LeaderIn, func(in framework.Domain) bool {
			domains := knownDomains(in.Level, leader)
			return len(domains) == 1 && (domains[0] == in.Name || strings.HasSuffix(domains[0], "/"+in.Name))
		})
		if place < 0 {
			place = len(r.Writes.LeaderIn)
		}
		leaders, times, sum = append(leaders, grade{big.NewRat(int64(place), 1), big.NewRat(int64(took), 1)}), append(times, took), sum+took
	}
	if !r.Writes.AnyLeader {
		return slices.MinFunc(leaders, grade.compare)
	}
	if slices.Contains(times, unknownTime) {
		return grade{new(big.Rat), big.NewRat(int64(unknownTime), 1)}
	}
	return grade{new(big.Rat), big.NewRat(int64(sum), int64(len(members)))}
}

// gradeOf also returns how many of the costs belong to rules 2 to 5, when FewestMoves is off.
func gradeOf(r *framework.Request, counts []int32) (g grade, gains int) {
	whole := func(n int64) *big.Rat { return new(big.Rat).SetInt64(n) }
	var rule2, rule5, rule7, rule8 grade
	var preferred, added, used int64
	byWeight, byRoom := new(big.Rat), new(big.Rat)
	canHold := make([]int32, len(counts))
	for i, c := range r.Candidates {
		canHold[i] = min(c.Max, 1)
		if counts[i] == 0 {
			continue
		}
		used++
		preferred += int64(min(counts[i], c.Preferred))
		added += int64(max(0, counts[i]-c.Held))
		square := int64(counts[i]) * int64(counts[i])
		if c.Weight > 0 {
			byWeight.Add(byWeight, big.NewRat(square, c.Weight))
		}
		if r.Division == framework.DivideByRoom {
			byRoom.Add(byRoom, big.NewRat(square, int64(c.Capacity)))
		}
	}
	for _, level := range r.Levels {
		lost := worstLoss(r, level, counts)
		switch left := r.Replicas - lost; {
		case left >= needed(r):
			rule2 = append(rule2, whole(0))
		case 2*left > r.Replicas:
			rule2 = append(rule2, whole(1))
		case left > 0:
			rule2 = append(rule2, whole(2))
		default:
			rule2 = append(rule2, whole(3))
		}
		rule5 = append(rule5, whole(int64(lost)))
		loads := ownLoads(r, level, counts)
		if r.OddSpread && rule7 == nil && len(ownLoads(r, level, canHold)) > 1 {
			rule7 = grade{whole(int64(1 - len(loads)%2))}
		}
		var squares int64
		for _, load := range loads {
			squares += int64(load) * int64(load)
		}
		rule8 = append(rule8, whole(squares))
	}
	switch r.Division {
	case framework.DivideByRoom:
		rule8 = grade{byRoom}
	case framework.DivideAmongFewest:
		rule8 = grade{whole(used)}
	}
	rule3, rule4, rule6 := grade{whole(-preferred)}, grade{byWeight}, grade{whole(added)}

	first := slices.Concat(rule2, rule3, rule4, rule4a(r, counts), rule5)
	if r.Mode == v1alpha1.ModeStateless {
		rule7 = nil
		switch r.Division {
		case framework.DivideEvenly:
			first = slices.Concat(rule4, rule2, rule3, rule5)
		case framework.DivideByRoom:
			first = slices.Concat(rule4, rule2, rule3)
		case framework.DivideAmongFewest:
			first = slices.Concat(rule4, rule3)
		}
	}
	if r.FewestMoves {
		return slices.Concat(rule6, first, rule7, rule8), 0
	}
	return slices.Concat(first, rule6, rule7, rule8), len(first)
}

// bruteForce returns a best placement, or nil.
func bruteForce(r *framework.Request) (best []int32, bestGrade grade) {
	counts := make([]int32, len(r.Candidates))
	var place func(i int, left int32)
	place = func(i int, left int32) {
		if i < len(counts) {
			for counts[i] = r.Candidates[i].Min; counts[i] <= min(left, r.Candidates[i].Max); counts[i]++ {
				place(i+1, left-counts[i])
			}
			return
		}
		if left > 0 || !keepsRuleOne(r, counts) {
			return
		}
		if g, _ := gradeOf(r, counts); best == nil || g.compare(bestGrade) < 0 {
			best, bestGrade = slices.Clone(counts), g
		}
	}
	place(0, r.Replicas)
	return best, bestGrade
}
