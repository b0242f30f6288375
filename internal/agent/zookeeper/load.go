package zookeeper

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
)

// epochBump is above the elections that a volume which nobody could read may have seen.
const epochBump = 10_000

func (d *zooKeeper) Position(context.Context) (driver.Position, error) {
	zxid, err := d.StoredPosition()
	return driver.Position{Index: zxid}, err
}

// Counter is the epoch.
func (d *zooKeeper) Counter() (uint64, error) { return d.acceptedEpoch() }

// Load raises the epoch for two reasons. A server with the old data must lose every election, and its member list with it.
// And ZooKeeper turns away a client that has seen a later zxid than its own.
func (d *zooKeeper) Load(folder string, start driver.Start, above uint64) error {
	if err := errors.Join(os.MkdirAll(d.DataDir, 0o700), os.Rename(folder, d.dataPath(""))); err != nil {
		return err
	}
	snapshot, err := d.openSoundSnapshot()
	if err != nil {
		return err
	}
	last, err := d.lastLogged()
	if err = errors.Join(err, snapshot.Close()); err != nil {
		return err
	}
	if err := d.withTransactions(snapshot.zxid, last, func(transactions) error { return nil }); err != nil {
		return err
	}
	epoch := fmt.Append(nil, max(epochOf(last), above)+epochBump)
	for _, name := range []string{"acceptedEpoch", "currentEpoch"} {
		if err := durable.WriteFile(d.dataPath(name), epoch, 0o600); err != nil {
			return err
		}
	}
	members, err := d.members(start, true)
	if err != nil {
		return err
	}
	// The supervisor writes the rest of the configuration, and keeps the member list that this names.
	return durable.WriteFile(filepath.Join(d.ConfigDir, configFile), fmt.Appendf(nil, "%s=%s\n", membersKey, members), 0o600)
}
