// Package latency predicts how long a write takes, from the round trips between regions.
package latency

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Unknown is a time that depends on an unknown round trip. It is longer than any known one.
const Unknown time.Duration = math.MaxInt64

// Sum is unknown if either part is.
func Sum(a, b time.Duration) time.Duration {
	if a == Unknown || b == Unknown {
		return Unknown
	}
	return a + b
}

// Between is the round trip between two regions, or Unknown.
func Between(w *framework.Writes, a, b string) time.Duration {
	if trip, known := w.RoundTrips.Between(a, b); known {
		return trip
	}
	return Unknown
}

// FromClients is the round trip to a region from the farthest clients.
func FromClients(w *framework.Writes, region string) (farthest time.Duration) {
	for _, clients := range w.ClientsIn {
		farthest = max(farthest, Between(w, clients, region))
	}
	return farthest
}

// Choice is the index of the first domain in LeaderIn that a cluster is in, or else their number.
func Choice(w *framework.Writes, name string, location *framework.Location) int {
	for i, domain := range w.LeaderIn {
		if IsIn(domain, name, location) {
			return i
		}
	}
	return len(w.LeaderIn)
}

// IsIn reports whether a cluster's members are known to be in a domain. Those of a cluster with several zones are in none of them.
func IsIn(domain framework.Domain, name string, location *framework.Location) bool {
	certain := domain.Level != v1alpha1.LevelZone || len(topology.Zones(location)) == 1
	return certain && topology.Contains(domain.Level, domain.Name, name, location)
}

// Region is "" for a cluster that does not say where it is.
func Region(location *framework.Location) string {
	return topology.Domain(v1alpha1.LevelRegion, "", location)
}

// ledFrom is the time of a write whose leader is in a region: from the farthest clients to the leader,
// and from there to the member that completes a majority. It is Unknown if the sites hold no majority.
func ledFrom(w *framework.Writes, region string, sites []topology.Site, majority int32) time.Duration {
	type follower struct {
		trip     time.Duration
		replicas int32
	}
	followers := make([]follower, 0, 8)
	for _, site := range sites {
		followers = append(followers, follower{Between(w, region, Region(site.Location)), site.Replicas})
	}
	slices.SortFunc(followers, func(a, b follower) int { return cmp.Compare(a.trip, b.trip) })
	for _, f := range followers {
		if majority -= f.replicas; majority <= 0 {
			return Sum(FromClients(w, region), f.trip)
		}
	}
	return Unknown
}

// Cost is what rule 4a holds against a placement.
type Cost struct {
	// Choice is that of the leader's cluster. It is zero if the leader cannot be chosen.
	Choice int
	Time   time.Duration
}

// Compare is negative if c is the better.
func (c Cost) Compare(other Cost) int {
	return cmp.Or(cmp.Compare(c.Choice, other.Choice), cmp.Compare(c.Time, other.Time))
}

// A move copies a member's data, so it takes a gain of both a fifth and 5 ms.
const (
	leastGain         = 5 * time.Millisecond
	leastGainFraction = 5
)

// JustifiesMoveFrom reports whether c is better than the running placement's cost by enough to move for.
func (c Cost) JustifiesMoveFrom(running Cost) bool {
	if c.Choice != running.Choice || c.Time == Unknown || running.Time == Unknown {
		return c.Compare(running) < 0
	}
	return c.Time < running.Time && FarApart(c.Time, running.Time)
}

// FarApart reports whether two known times differ by enough to matter to a placement.
func FarApart(a, b time.Duration) bool {
	gain := (a - b).Abs()
	return gain >= leastGain && gain*leastGainFraction >= max(a, b)
}

// CostOf is the cost under the best leader, or the mean over all members if any may lead. Every site must have replicas.
func CostOf(w *framework.Writes, sites []topology.Site, majority int32) Cost {
	if w.AnyLeader {
		return Cost{Time: mean(w, sites, majority)}
	}
	best := Cost{Choice: len(w.LeaderIn), Time: Unknown}
	for _, site := range sites {
		cost := Cost{Choice(w, site.Name, site.Location), ledFrom(w, Region(site.Location), sites, majority)}
		if cost.Compare(best) < 0 {
			best = cost
		}
	}
	return best
}

func mean(w *framework.Writes, sites []topology.Site, majority int32) time.Duration {
	var sum, members time.Duration
	for _, site := range sites {
		led := ledFrom(w, Region(site.Location), sites, majority)
		if led == Unknown {
			return Unknown
		}
		sum, members = sum+led*time.Duration(site.Replicas), members+time.Duration(site.Replicas)
	}
	if members == 0 {
		return Unknown
	}
	return sum / members
}

// Milliseconds rounds a time to the nearest, and is nil for Unknown.
func Milliseconds(t time.Duration) *int64 {
	if t == Unknown {
		return nil
	}
	return new(t.Round(time.Millisecond).Milliseconds())
}

// Format writes a known time in milliseconds, to a tenth.
func Format(t time.Duration) string {
	const tenth = 100 * time.Microsecond
	return strconv.FormatFloat(float64(t.Round(tenth)/tenth)/10, 'f', -1, 64) + " ms"
}

// Outside returns the sites that outlive a region. As for survival, one that does not say where it is might be in any.
func Outside(region string, sites []topology.Site) []topology.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(site topology.Site) bool {
		return Region(site.Location) == region || Region(site.Location) == ""
	})
}
