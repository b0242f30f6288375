package main

import (
	"context"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const sampleInterval = 100 * time.Millisecond

// timeline is what the demo saw of an outage.
type timeline struct {
	samples []sample
	// writes has the time of each acknowledged write, and pause the longest time without one.
	writes []time.Time
	pause  time.Duration
	killed time.Time
	lost   string
}

type sample struct {
	at        time.Time
	placement *v1alpha1.Placement
}

// recorder samples the placement.
type recorder struct {
	cancel  context.CancelFunc
	done    chan struct{}
	samples []sample
}

func record(ctx context.Context, read func(context.Context) (*v1alpha1.Placement, error)) *recorder {
	r := &recorder{done: make(chan struct{})}
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		for ctx.Err() == nil {
			if placement, err := read(ctx); err == nil {
				r.samples = append(r.samples, sample{time.Now(), placement})
			}
			time.Sleep(sampleInterval)
		}
	}()
	return r
}

func (r *recorder) stop() []sample {
	r.cancel()
	<-r.done
	return r.samples
}

// span is a time, in seconds since the kill, for which something kept one state.
type span struct {
	from, to float64
	state    string
}

func (t timeline) seconds(at time.Time) float64 { return at.Sub(t.killed).Seconds() }

// spans joins the samples that have one state, and leaves out those whose state is "".
func (t timeline) spans(stateOf func(sample) string) (spans []span) {
	for i, s := range t.samples[:len(t.samples)-1] {
		next := span{t.seconds(s.at), t.seconds(t.samples[i+1].at), stateOf(s)}
		if last := len(spans) - 1; last >= 0 && spans[last].state == next.state {
			spans[last].to = next.to
		} else {
			spans = append(spans, next)
		}
	}
	return slices.DeleteFunc(spans, func(s span) bool { return s.state == "" })
}

// The states of a member in the picture.
const (
	voting  = "votes"
	joining = "joins"
	dead    = "dead"
)

// lifeOf shows a member as dead from the kill on, though the placement lists it until it is removed.
func (t timeline) lifeOf(member v1alpha1.Member) []span {
	return t.spans(func(s sample) string {
		i := slices.IndexFunc(s.placement.Members, func(m v1alpha1.Member) bool { return m.ID == member.ID })
		switch {
		case i < 0:
			return ""
		case member.Cluster == t.lost && !s.at.Before(t.killed):
			return dead
		case s.placement.Members[i].State == v1alpha1.MemberJoining:
			return joining
		}
		return voting
	})
}

// membersIn has all that a region has had, in the order in which they came.
func (t timeline) membersIn(region string) (members []v1alpha1.Member) {
	for _, s := range t.samples {
		for _, member := range s.placement.MembersIn(region) {
			if !slices.ContainsFunc(members, func(m v1alpha1.Member) bool { return m.ID == member.ID }) {
				members = append(members, member)
			}
		}
	}
	return members
}

// writesIn counts the writes that were acknowledged in a span.
func (t timeline) writesIn(from, to float64) (count int) {
	for _, at := range t.writes {
		if seconds := t.seconds(at); from <= seconds && seconds < to {
			count++
		}
	}
	return count
}
