// Package conformance tests a driver against its real server, by making the calls that the agent would.
//
//	func TestConformance(t *testing.T) { conformance.Run(t, conformance.Subject{System: mySystem, ...}) }
//
// It runs up to four servers at once, on Linux, each with TLS on a loopback address of its own.
package conformance

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// Subject is a system, and the means to run it and to use it. A server's options give its address, TLS folder and password.
type Subject struct {
	System driver.System
	// Command starts a server in the foreground, from the files that Configure has written.
	Command func(server driver.Options) []string
	// Env is added to the servers' environment.
	Env []string
	// Settings is the text of the settings file, as for shorter timers.
	Settings string
	// Password is the text of the password file. Without one there is no such file. The system's Credentials are random words.
	Password string
	// Write stores a key through the leader, and returns once a majority has it. It may be repeated.
	Write func(ctx context.Context, leader driver.Options, key string) error
	// Keys lists the keys that a server has. It is asked again while any is missing.
	Keys func(ctx context.Context, server driver.Options) ([]string, error)
}

// Run takes one ensemble through every change that the system's capabilities allow. After each, every voter must have
// every write. It does not grow the ensemble to MaxVoters. Later releases may check more of what package driver documents.
func Run(t *testing.T, subject Subject) {
	can := subject.System.Capabilities
	if can.Recovery && !can.Learners || can.MaxVoters != 0 && can.MaxVoters < 4 {
		t.Fatalf("the capabilities are %+v: Recovery needs Learners, and this suite needs four voters", can)
	}
	e := newEnsemble(t, subject)
	for _, step := range []struct {
		name    string
		applies bool
		run     func(*testing.T)
	}{
		{"three found an ensemble, though one is restarted at once", true, e.found},
		{"a fourth joins", true, func(t *testing.T) { e.join(t, 4) }},
		{"leadership is handed over", can.HandOver, e.handOver},
		{"the leader leaves", true, e.removeLeader},
		{"a dead member is removed, and joins anew", true, e.replaceFollower},
		{"a member moves to another address", true, e.moveFollower},
		{"a minority confirms nothing, and all resume", true, e.loseMajority},
		{"one member recovers, and another joins it", can.Recovery, e.recover},
		{"the lost majority returns, and changes nothing", can.Recovery, e.returnMajority},
	} {
		if step.applies && !t.Run(step.name, func(t *testing.T) { step.run(t); e.settle(t) }) {
			e.showLogs(t)
			return
		}
	}
}

func (e *ensemble) found(t *testing.T) {
	for id := int32(1); id <= 3; id++ {
		e.members = append(e.members, e.newServer(t, id))
	}
	for _, s := range e.members {
		if must.Value(s.driver.HasData()) {
			t.Fatal("HasData is true of an empty folder")
		}
	}
	founding := driver.Start{Mode: driver.Found, Servers: e.listed(), Founding: true}
	first := e.members[0]
	e.start(t, first, founding)
	first.awaitData(t)
	if seen, err := first.observe(t.Context()); err == nil || seen.InTouch || seen.View != nil {
		t.Fatalf("one founder of three observes %+v, and the error %v", seen, err)
	}
	first.stop()
	e.start(t, first, driver.Start{Mode: driver.Resume, Servers: e.listed(), Founding: true})
	for _, s := range e.members[1:] {
		e.start(t, s, founding)
	}
}

func (e *ensemble) join(t *testing.T, id int32) {
	joiner, hasLearners := e.newServer(t, id), e.System.Capabilities.Learners
	view := e.change(t, "add", func(view *driver.View) bool { return joiner.entryIn(view).Address != "" },
		func(ctx context.Context, leader driver.Driver, view *driver.View) error {
			return leader.Add(ctx, view, driver.Server{ID: id, Address: joiner.Address})
		})
	if entry := joiner.entryIn(view); entry.Voter == hasLearners || entry.Started {
		t.Fatalf("with Learners %t, a server that has never run is listed as %+v", hasLearners, entry)
	}
	if leader := e.awaitLeader(t); hasLearners {
		ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
		defer cancel()
		if leader.driver.Promote(ctx, leader.view, joiner.entryIn(leader.view)) == nil {
			t.Fatal("Promote gave a vote to a server that has never run")
		}
	}
	// The agent names the entries that the system knows only by their address.
	servers := slices.Clone(view.Servers)
	servers[slices.Index(servers, joiner.entryIn(view))].ID = id
	e.start(t, joiner, driver.Start{Mode: driver.Join, Servers: servers, ApplicationID: view.ApplicationID})
	must.Await(t, patience, "the joiner to be in touch", func(ctx context.Context) error {
		_, err := joiner.observe(ctx)
		return err
	})
	e.change(t, "promote", func(view *driver.View) bool { return joiner.entryIn(view).Voter },
		func(ctx context.Context, leader driver.Driver, view *driver.View) error {
			return leader.Promote(ctx, view, joiner.entryIn(view))
		})
	e.members = append(e.members, joiner)
}

func (e *ensemble) handOver(t *testing.T) {
	successor := e.follower()
	e.change(t, "hand over", func(*driver.View) bool { return e.leader == successor },
		func(ctx context.Context, leader driver.Driver, view *driver.View) error {
			return leader.HandOver(ctx, successor.entryIn(view))
		})
}

func (e *ensemble) remove(t *testing.T, leaver *server) {
	e.change(t, "remove", func(view *driver.View) bool { return leaver.entryIn(view).Address == "" },
		func(ctx context.Context, leader driver.Driver, view *driver.View) error {
			if e.leader == leaver && e.System.Capabilities.HandOver {
				return leader.HandOver(ctx, e.follower().entryIn(view))
			}
			return leader.Remove(ctx, view, leaver.entryIn(view))
		})
	e.members = slices.DeleteFunc(e.members, func(s *server) bool { return s == leaver })
}

func (e *ensemble) removeLeader(t *testing.T) {
	leaver := e.awaitLeader(t)
	e.remove(t, leaver)
	must.Eventually(t, patience, func(ctx context.Context) error {
		if seen, _ := leaver.observe(ctx); leaver.entryIn(seen.View).Voter {
			return fmt.Errorf("the server that was removed still takes itself for a voter: %+v", seen.View)
		}
		return nil
	})
	leaver.kill()
}

func (e *ensemble) replaceFollower(t *testing.T) {
	dead := e.follower()
	dead.kill()
	e.remove(t, dead)
	e.join(t, dead.id)
}

func (e *ensemble) moveFollower(t *testing.T) {
	mover := e.follower()
	entry := mover.entryIn(e.leader.view)
	mover.stop()
	e.giveAddress(mover, spareAddress)
	entry.Address = mover.Address
	e.change(t, "readdress", func(view *driver.View) bool { return mover.entryIn(view).Address != "" },
		func(ctx context.Context, leader driver.Driver, view *driver.View) error {
			return leader.Readdress(ctx, view, entry)
		})
	e.resume(t, mover)
}

// isolateLeader kills the followers, and returns them.
func (e *ensemble) isolateLeader(t *testing.T) (killed []*server) {
	leader := e.awaitLeader(t)
	for _, s := range e.members {
		if s != leader {
			s.kill()
			killed = append(killed, s)
		}
	}
	// The leader may not have noticed yet, which is why only a majority's word counts.
	if seen, err := leader.observe(t.Context()); err == nil || seen.View != nil {
		t.Fatalf("a leader without followers observes %+v, and the error %v", seen, err)
	}
	return killed
}

func (e *ensemble) loseMajority(t *testing.T) {
	e.isolateLeader(t)
	e.leader.kill()
	for _, s := range e.members {
		e.resume(t, s)
	}
}
