package repair

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// Backup streams a backup of the ensemble, from this member's server.
func Backup(ctx context.Context, config pod.Config, out io.Writer) error {
	m, err := findMember(ctx, config)
	if err != nil {
		return err
	}
	archiver, err := archive.For(config.System, m.Options(m.known.Address()))
	if err != nil {
		return err
	}
	if !m.Votes {
		return fmt.Errorf("%s is no voter in a quorum, so its data may be old: back up another member", m.Name)
	}
	manifest := backup.Manifest{
		System: config.System.Name, Version: m.own.Version, Workload: m.known.Placement.Workload,
		EnsembleID: m.known.Identity.EnsembleID, Member: m.Name, Time: time.Now().UTC().Truncate(time.Second),
	}
	// The copy may take any time, but a server that has lost its quorum must not keep it from beginning for ever.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	beginning := time.AfterFunc(beginTimeout, cancel)
	return archiver.Snapshot(ctx, func(snapshot archive.Snapshot) error {
		beginning.Stop()
		manifest.Through = snapshot.Through
		return backup.Write(out, manifest, snapshot.Files)
	})
}

// beginTimeout leaves ZooKeeper's driver time to check a large snapshot.
const beginTimeout = 5 * time.Minute
