// Package driver is what the agent needs from a replicated system. A driver
// knows one server, the one in its own pod, and decides nothing.
package driver

import (
	"context"
	"regexp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// Driver configures and commands one server. The calls that change the
// membership are made on the leader alone, with the view that it just gave.
type Driver interface {
	// HasData reports whether the data folder holds a state to resume from.
	HasData() (bool, error)
	// Configure writes the files that the server starts from.
	Configure(start state.Start) error
	// FinishRecovery makes the data of a stopped server, which has led alone in the mode Recover, fit to serve.
	// It then configures the server to resume.
	FinishRecovery(resume state.Start) error
	// CheckImport checks that the data of a server without an agent is whole. It returns the number of voters in
	// that server's ensemble, at least the stated one, or 0 if the data itself holds the servers to their old majority.
	CheckImport(statedVoters int) (oldVoters int, err error)

	// Observe asks the server where it stands. An error means that it takes no part in a quorum,
	// and the observation then has at most its version and its alarms.
	Observe(ctx context.Context) (state.Observation, error)
	// Position is how far the server's history goes. It needs no quorum, and may run beside other calls.
	Position(ctx context.Context) (uint64, error)

	// Add admits a server without a vote.
	Add(ctx context.Context, view *state.View, server state.Server) error
	// Promote gives a learner its vote, or fails if it has not caught up.
	Promote(ctx context.Context, view *state.View, server state.Server) error
	// Remove takes a server out of the membership.
	Remove(ctx context.Context, view *state.View, server state.Server) error
	// Readdress points a voter's entry at the server's address, on the agent's ports.
	Readdress(ctx context.Context, view *state.View, server state.Server) error
	// HandOver makes another voter the leader. It returns errors.ErrUnsupported
	// if the system does that by itself when its leader is removed.
	HandOver(ctx context.Context, to state.Server) error

	// Close drops the connection to the server.
	Close()
}

// System is one kind of server that the agent can drive.
type System struct {
	// Name is the value of --system.
	Name         string
	DefaultPorts Ports
	// CannotHandOver says that the drivers' HandOver is unsupported.
	CannotHandOver bool
	// KeepsSilentConnections says that the server never gives up a connection to a peer that has fallen silent.
	KeepsSilentConnections bool
	// ReloadsCertificate says that the server takes up a new certificate, though no new authority, without a restart.
	ReloadsCertificate bool
	// KeyStoreFile is a file of the TLS folder from which the server reads its key and its certificate, or empty.
	KeyStoreFile string
	// SignsOfDamage matches what the server prints as it ends because it cannot read its data.
	SignsOfDamage *regexp.Regexp
	New           func(Options) Driver
	NewArchiver   func(Options) Archiver
}
