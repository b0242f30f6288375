package main

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// ensemble is the truth about the application, which the referee goes by.
type ensemble struct {
	*world
	application
	// servers is the member list that a majority last agreed on.
	servers []server
	// founding is the epoch of the founders, once they have met.
	founding int64
}

// application is what runs in the pods: the blind ensemble, or servers under their agents.
type application interface {
	// refresh works out what follows from a change to pods, links or placements.
	refresh()
	// serves reports whether a running pod runs a server.
	serves(*pod) bool
	hasQuorum() bool
	// workloadDeleted forgets all that is not on a volume.
	workloadDeleted()
}

// identity tells a member from a later one of the same id.
type identity struct {
	id    int32
	since int64
}

func identityOf(member v1alpha1.Member) identity { return identity{member.ID, member.Since} }

// claim is the volume of one ordinal in one cluster.
type claim struct {
	home    *cluster
	ordinal int32
}

func (c claim) pod() *pod { return c.home.pod(c.ordinal) }

// server is an entry in the application's own member list.
type server struct {
	identity
	claim
	voter bool
}

func (e *ensemble) serverFor(member v1alpha1.Member) server {
	return server{identity: identityOf(member), claim: claim{e.cluster(member.Cluster), model.Ordinal(member.Name)}}
}

func (s server) isUp() bool {
	p := s.pod()
	return p != nil && p.running && s.home.ensemble.serves(p)
}

func (e *ensemble) serverIn(c *cluster, p *pod) *server {
	for i, s := range e.servers {
		if s.claim == (claim{c, p.ordinal}) {
			return &e.servers[i]
		}
	}
	return nil
}

func (e *ensemble) votes(who identity) bool {
	return slices.ContainsFunc(e.servers, func(s server) bool { return s.identity == who && s.voter })
}

func (e *ensemble) tally() (voters, up int32) {
	for _, s := range e.servers {
		if s.voter {
			if voters++; s.isUp() {
				up++
			}
		}
	}
	return voters, up
}
