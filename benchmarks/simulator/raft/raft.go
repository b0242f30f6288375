// Package raft is a small model of a system like etcd or ZooKeeper. Each server has a log of its own, and goes by the member
// list in that log. Messages take no time, so an entry is either committed or was never written.
package raft

import (
	"errors"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// Entry is the end of a log. It is never changed, so logs share their beginnings.
type Entry struct {
	previous    *Entry
	term, Index uint64
	// Founding names the ensemble that the log began with.
	Founding string
	Servers  []driver.Server
}

// NewLog is the log of a server that starts empty.
func NewLog(founding string, servers []driver.Server) *Entry {
	return &Entry{Founding: founding, Servers: servers}
}

// Holds reports whether a log has an entry. Every log has the nil entry.
func (e *Entry) Holds(other *Entry) bool {
	for e != nil && other != nil && e.Index > other.Index {
		e = e.previous
	}
	return other == nil || e == other
}

func (e *Entry) isBehind(other *Entry) bool {
	return e.term < other.term || e.term == other.term && e.Index < other.Index
}

// Data is what a server keeps on its volume.
type Data struct {
	// Log is nil while there is no data.
	Log  *Entry
	Term uint64
	// Handle is that of the server's own entry in the member list.
	Handle string
}

// Alone returns the data with every other server forgotten.
func (d Data) Alone(self driver.Server) Data {
	self.Handle, self.Voter, self.Started = d.Handle, true, true
	d.Term++
	d.Log = &Entry{previous: d.Log, term: d.Term, Index: d.Log.Index + 1, Founding: d.Log.Founding, Servers: []driver.Server{self}}
	return d
}

// Server is a running server.
type Server struct {
	*Data
	Address string
	// CatchingUp keeps a learner from being promoted.
	CatchingUp bool
	leader     *Server
}

// Leads reports whether the server is a leader.
func (s *Server) Leads() bool { return s.leader == s }

// System is all the servers that run. After any change to those or to their links, call Settle.
type System struct {
	// ChecksIdentity makes servers refuse one of another founding, or one that was removed, as etcd does. ZooKeeper goes by addresses alone.
	ChecksIdentity bool
	Servers        []*Server
	Linked         func(a, b *Server) bool
	// Committed is called when a majority has stored a leader's last entry.
	Committed  func(leader *Server)
	lastHandle uint64
}

// Settle ends the leaderships that have lost their majority, holds elections, and has each leader commit a client's write.
func (y *System) Settle() {
	for _, s := range y.Servers {
		if s.Leads() && !y.hasMajority(s, s.Log.Servers, func(voter *Server) bool { return voter.leader == s || voter.leader == nil }) {
			s.leader = nil
		}
	}
	for _, s := range y.Servers {
		if l := s.leader; l != nil && (!slices.Contains(y.Servers, l) || !l.Leads() || !y.talksTo(l, s)) {
			s.leader = nil
		}
	}
	for _, s := range y.Servers {
		if s.Leads() {
			y.commit(s, s.Log.Servers)
		}
	}
	for _, s := range y.Servers {
		// A server that has a leader votes for no other, and none votes for a log that is behind its own.
		votes := func(voter *Server) bool { return voter.leader == nil && !s.Log.isBehind(voter.Log) }
		if s.leader == nil && y.hasMajority(s, s.Log.Servers, votes) {
			y.makeLeader(s)
		}
	}
}

func (y *System) makeLeader(s *Server) {
	for _, other := range y.Servers {
		if y.talksTo(s, other) {
			s.Term = max(s.Term, other.Term)
		}
	}
	s.Term, s.leader = s.Term+1, s
	y.commit(s, s.Log.Servers)
}

// is reports whether a server is the one that an entry of a leader's member list stands for.
func (y *System) is(leader, s *Server, entry driver.Server) bool {
	return entry.Address == s.Address && (!y.ChecksIdentity || entry.Handle == s.Handle && leader.Log.Founding == s.Log.Founding)
}

func (y *System) talksTo(leader, s *Server) bool {
	return slices.ContainsFunc(leader.Log.Servers, func(entry driver.Server) bool { return y.is(leader, s, entry) }) &&
		(s == leader || y.Linked(leader, s))
}

// hasMajority reports whether a server votes in a member list, and a majority of that list is linked with it and agrees.
func (y *System) hasMajority(s *Server, list []driver.Server, agrees func(*Server) bool) bool {
	voters, agreed, votes := 0, 0, false
	for _, entry := range list {
		if !entry.Voter {
			continue
		}
		voters, votes = voters+1, votes || y.is(s, s, entry)
		if slices.ContainsFunc(y.Servers, func(v *Server) bool { return y.is(s, v, entry) && (v == s || y.Linked(s, v) && agrees(v)) }) {
			agreed++
		}
	}
	return votes && 2*agreed > voters
}

// commit appends an entry, and gives the leader's log to all that follow, in place of their own.
func (y *System) commit(leader *Server, list []driver.Server) {
	var followers []*Server
	for _, s := range y.Servers {
		if (s.leader == nil || s.leader == leader) && y.talksTo(leader, s) {
			followers = append(followers, s)
		}
	}
	list = slices.Clone(list)
	for i, entry := range list {
		list[i].Started = entry.Started || slices.ContainsFunc(followers, func(s *Server) bool { return y.is(leader, s, entry) })
	}
	log := &Entry{previous: leader.Log, term: leader.Term, Index: leader.Log.Index + 1, Founding: leader.Log.Founding, Servers: list}
	for _, s := range followers {
		s.Log, s.Term, s.leader = log, max(s.Term, leader.Term), leader
	}
	y.Committed(leader)
}

var errNoLeader = errors.New("there is no leader")

// Observe is what a server says of itself.
func (y *System) Observe(s *Server) (driver.Observation, error) {
	if s.leader == nil {
		return driver.Observation{}, errNoLeader
	}
	seen := driver.Observation{InTouch: true, Leading: s.Leads()}
	isLearner := slices.ContainsFunc(s.Log.Servers, func(entry driver.Server) bool { return entry.Address == s.Address && !entry.Voter })
	if !y.ChecksIdentity || !isLearner {
		seen.View = &driver.View{ApplicationID: s.Log.Founding, Servers: slices.Clone(s.Log.Servers)}
	}
	return seen, nil
}
