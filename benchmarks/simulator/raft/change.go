package raft

import (
	"errors"
	"slices"
	"strconv"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// The system refuses no change for being unwise, so that it cannot hide a fault of the agent.

var (
	errBehind      = errors.New("the learner has not caught up")
	errNoSuccessor = errors.New("the successor does not follow this leader")
)

// Add lists a learner.
func (y *System) Add(leader *Server, entry driver.Server) {
	y.lastHandle++
	entry.Handle = strconv.FormatUint(y.lastHandle, 10)
	y.change(leader, append(slices.Clone(leader.Log.Servers), entry))
}

// Promote gives a learner its vote.
func (y *System) Promote(leader *Server, entry driver.Server) error {
	if !slices.ContainsFunc(y.Servers, func(s *Server) bool { return y.is(leader, s, entry) && s.leader == leader && !s.CatchingUp }) {
		return errBehind
	}
	list := slices.Clone(leader.Log.Servers)
	list[slices.Index(list, entry)].Voter = true
	y.change(leader, list)
	return nil
}

// Remove takes an entry out of the member list.
func (y *System) Remove(leader *Server, entry driver.Server) {
	y.change(leader, slices.DeleteFunc(slices.Clone(leader.Log.Servers), func(listed driver.Server) bool { return listed == entry }))
}

// HandOver makes a follower the leader.
func (y *System) HandOver(leader *Server, to driver.Server) error {
	i := slices.IndexFunc(y.Servers, func(s *Server) bool { return y.is(leader, s, to) && s.leader == leader })
	if i < 0 || !y.hasMajority(y.Servers[i], leader.Log.Servers, func(voter *Server) bool { return voter.leader == leader }) {
		return errNoSuccessor
	}
	for _, s := range y.Servers {
		if s.leader == leader {
			s.leader = nil
		}
	}
	y.makeLeader(y.Servers[i])
	y.Settle()
	return nil
}

// change is committed by a majority of the old list, as in etcd.
func (y *System) change(leader *Server, list []driver.Server) {
	y.commit(leader, list)
	y.Settle()
}
