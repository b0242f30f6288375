package decide

import (
	"cmp"
	"slices"
	"time"
)

// addressPatience outlasts the DNS records of a pod that has gone.
const addressPatience = time.Minute

// Discovery keeps a new pod unready until its peers have found it. Such a pod can join over its own connections
// while they still resolve its name to the old one. If a rolling update went on, and it won the next election,
// nobody would reach the leader. The zero value has just started.
type Discovery struct {
	votesSince time.Time
	done       bool
}

// Note takes in a round.
func (d *Discovery) Note(seen Ensemble) {
	if d.done || !seen.Self.Votes() {
		return
	}
	d.votesSince = cmp.Or(d.votesSince, seen.Self.ObservedAt)
	d.done = true
	for peer := range seen.Answers.Statuses() {
		// An agent of the first release tells no links.
		if peer.Votes() && len(peer.Reaches) > 0 && !slices.Contains(peer.Reaches, seen.SelfID) {
			d.done = seen.Self.ObservedAt.Sub(d.votesSince) >= addressPatience
		}
	}
}

// IsDone stays true once it is.
func (d *Discovery) IsDone() bool { return d.done }
