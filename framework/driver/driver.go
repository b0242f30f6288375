// Package driver is what the agent needs from a replicated system. A driver knows one server, the one in its
// own pod, and decides nothing.
//
// Package agent makes a program of a System, and package conformance tests one. docs/drivers.md is the guide.
package driver

import (
	"context"
	"errors"
)

// Driver configures and commands one server. It must embed Base, which lets later releases add methods.
//
// The agent has several processes and many drivers of one server, so a driver may remember only what it can find out again.
// It never calls one driver from two goroutines. Any call may be cut short by a crash, and then be repeated.
type Driver interface {
	// HasData reports whether the data folder holds a state to resume from.
	HasData() (bool, error)
	// Configure writes the files that the server starts from. The agent also checks settings with it, in empty folders.
	Configure(start Start) error
	// AfterStart finishes a start in the running server, as by founding or unsealing it.
	// It is called after every start, once an interval, until it succeeds. That of Base does nothing.
	AfterStart(ctx context.Context, start Start) error

	// Observe asks the server where it stands. An error means that it takes no part in a quorum,
	// and the observation then has at most its version and its alarms.
	Observe(ctx context.Context) (Observation, error)

	// The changes are made on the leader alone, with the view that this driver's Observe has just given.
	// One that fails is tried again after the next observation.

	// Add lists a server that has yet to start. With Learners it has no vote, and else it has one at once.
	Add(ctx context.Context, view *View, server Server) error
	// Promote gives a learner its vote, or fails if it has not caught up. It needs Learners.
	Promote(ctx context.Context, view *View, server Server) error
	// Remove takes a server out of the member list. Without HandOver, that may be the leader itself.
	Remove(ctx context.Context, view *View, server Server) error
	// Readdress points the entry with the server's Handle and ID at the server's Address, on the agent's ports.
	Readdress(ctx context.Context, view *View, server Server) error
	// HandOver makes another voter the leader. It needs the capability of that name.
	HandOver(ctx context.Context, to Server) error

	// Position is how far the server's history goes. It needs Recovery, and no quorum.
	Position(ctx context.Context) (Position, error)
	// FinishRecovery makes the data of a stopped server, which has led alone in the mode Recover, fit to serve.
	// It then configures the server to resume. It needs Recovery.
	FinishRecovery(resume Start) error
	// CheckImport checks that the data of a server without an agent is whole, before it is adopted. It returns the number of
	// voters in that server's ensemble, at least the stated one, or 0 if the data itself holds the servers to their old majority.
	// That of Base refuses.
	CheckImport(statedVoters int) (oldVoters int, err error)

	// Close drops the connections to the server. The next call makes new ones.
	Close()

	embedsBase()
}

// Base has the methods that a Driver may leave out.
type Base struct{}

// AfterStart does nothing.
func (Base) AfterStart(context.Context, Start) error { return nil }

// Promote is unsupported.
func (Base) Promote(context.Context, *View, Server) error { return errors.ErrUnsupported }

// HandOver is unsupported.
func (Base) HandOver(context.Context, Server) error { return errors.ErrUnsupported }

// Position is unsupported.
func (Base) Position(context.Context) (Position, error) { return Position{}, errors.ErrUnsupported }

// FinishRecovery is unsupported.
func (Base) FinishRecovery(Start) error { return errors.ErrUnsupported }

// CheckImport is unsupported.
func (Base) CheckImport(int) (int, error) { return 0, errors.ErrUnsupported }

// Close does nothing.
func (Base) Close() {}

func (Base) embedsBase() {} //nolint:unused // Only drivers, in other packages, make Base a Driver.
