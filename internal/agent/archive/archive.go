// Package archive is what backup and restore need from a system, beyond its driver.
package archive

import (
	"context"
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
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

	// StoredPosition is the Index of Driver.Position, as far as the files of a stopped server tell it.
	StoredPosition() (uint64, error)
	// Counter is where a stopped server's data stands in what clients rely on never to fall: a revision, or an epoch.
	Counter() (uint64, error)
	// Load turns the files of a Snapshot, which it may move, into the data of the only server of a new ensemble.
	// Its Counter is well above the snapshot's and the given one.
	Load(folder string, start driver.Start, above uint64) error
}

// For returns the archiver of one server. Only some drivers are one.
func For(system driver.System, options driver.Options) (Archiver, error) {
	archiver, is := system.New(options).(Archiver)
	if !is {
		return nil, fmt.Errorf("the agent neither backs up nor restores %s: use the system's own tools, as docs/data.md tells", system.Name)
	}
	return archiver, nil
}
