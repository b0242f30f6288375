package raft

import (
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// rig has the founders a, b and c. Its cuts are pairs of addresses, such as "ab".
type rig struct {
	System
	all  map[string]*Server
	cuts []string
}

func newRig(checksIdentity bool) *rig {
	r := &rig{all: map[string]*Server{}}
	r.ChecksIdentity, r.Committed = checksIdentity, func(*Server) {}
	r.Linked = func(a, b *Server) bool {
		return !slices.Contains(r.cuts, a.Address+b.Address) && !slices.Contains(r.cuts, b.Address+a.Address)
	}
	founders := []driver.Server{{ID: 1, Address: "a", Voter: true}, {ID: 2, Address: "b", Voter: true}, {ID: 3, Address: "c", Voter: true}}
	for _, founder := range founders {
		r.all[founder.Address] = &Server{Data: &Data{Log: NewLog("first", founders)}, Address: founder.Address}
	}
	return r
}

// run lets just the given servers run, and returns those that lead. The first has the first try at an election.
func (r *rig) run(addresses string) (leaders string) {
	r.Servers = nil
	for _, address := range strings.Split(addresses, "") {
		r.Servers = append(r.Servers, r.all[address])
	}
	for _, s := range r.all {
		if !slices.Contains(r.Servers, s) {
			s.leader = nil
		}
	}
	r.Settle()
	for _, s := range r.Servers {
		if s.Leads() {
			leaders += s.Address
		}
	}
	return leaders
}

func TestWhoLeads(t *testing.T) {
	type turn struct{ running, cuts, leaders string }
	for name, turns := range map[string][]turn{
		"a minority elects nobody":          {{"a", "", ""}, {"ab", "ab", ""}, {"ab", "", "a"}},
		"a leader needs its majority":       {{"abc", "", "a"}, {"abc", "ab ac", "b"}, {"abc", "", "b"}},
		"a leader keeps a partial network":  {{"abc", "", "a"}, {"cba", "bc", "a"}, {"cb", "bc", ""}},
		"a log that is behind does not win": {{"abc", "", "a"}, {"ab", "", "a"}, {"cb", "", "b"}},
	} {
		r := newRig(true)
		for i, turn := range turns {
			r.cuts = strings.Fields(turn.cuts)
			if leaders := r.run(turn.running); leaders != turn.leaders {
				t.Errorf("%s: in turn %d the leaders are %q, want %q", name, i, leaders, turn.leaders)
			}
		}
	}
}

func TestLearnerCountsOnlyOncePromoted(t *testing.T) {
	r := newRig(true)
	r.run("ab")
	r.Add(r.all["a"], driver.Server{ID: 4, Address: "d"})
	log := r.all["a"].Log
	r.all["d"] = &Server{Data: &Data{Log: NewLog("first", log.Servers), Handle: log.Servers[3].Handle}, Address: "d", CatchingUp: true}
	if leaders := r.run("ad"); leaders != "" {
		t.Errorf("%s leads with a learner's vote", leaders)
	}
	r.run("abd")
	learner := r.all["a"].Log.Servers[3]
	if r.Promote(r.all["a"], learner) == nil {
		t.Error("a learner that is behind was promoted")
	}
	r.all["d"].CatchingUp = false
	if err := r.Promote(r.all["a"], learner); err != nil || r.run("abd") != "a" || r.run("ab") != "" {
		t.Errorf("four voters must need three: %v", err)
	}
}

// This is the loss that the agent must prevent, so the model must allow it.
func TestServerOfAnotherFoundingReplacesDataUnlessIdentityIsChecked(t *testing.T) {
	for _, checksIdentity := range []bool{false, true} {
		r := newRig(checksIdentity)
		r.run("ab")
		written, late := r.all["b"].Log, r.all["c"]
		late.Log = &Entry{term: 9, Index: 1, Founding: "older", Servers: written.Servers}
		r.run("cb")
		if kept := r.all["b"].Log.Holds(written); kept != checksIdentity {
			t.Errorf("with ChecksIdentity %t, the write is kept: %t", checksIdentity, kept)
		}
	}
}
