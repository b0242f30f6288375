package driver

import (
	"context"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// Snapshot is one consistent state of a server's data.
type Snapshot struct {
	// Through names that state in the system's own terms.
	Through string
	Files   []backup.File
}

// Archiver copies one server's data out, and makes new data from such a copy.
type Archiver interface {
	// Snapshot needs a quorum. It passes to use a state with every write that was acknowledged before the call.
	Snapshot(ctx context.Context, use func(Snapshot) error) error
	// IsEmpty reports whether no client has left anything in the ensemble. It needs a quorum.
	IsEmpty(ctx context.Context) (bool, error)

	// StoredPosition is Driver.Position, as far as the files of a stopped server tell it.
	StoredPosition() (uint64, error)
	// Counter is where a stopped server's data stands in what clients rely on never to fall: a revision, or an epoch.
	Counter() (uint64, error)
	// Load turns the files of a Snapshot, which it may move, into the data of the only server of a new ensemble.
	// Its Counter is well above the snapshot's and the given one.
	Load(folder string, start state.Start, above uint64) error
}
