package repair

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/volume"
	"github.com/quorum-scheduler/quorum-scheduler/internal/backup"
)

// RestoreOptions are the same for every member of one restore.
type RestoreOptions struct {
	// EnsembleID and Epoch are the hub's. The cluster's copy of the placement must agree.
	EnsembleID string
	Epoch      int64
	// Recovery names the member that gets the data. To the agents a restore is a recovery, and makes all other data obsolete.
	Recovery state.Recovery
	// Above is the highest Counter of any volume.
	Above uint64
}

// stopped is a member whose pod has given its place to one that runs neither server nor sidecar.
type stopped struct {
	*pod.Pod
	// known goes by the placement as an empty member would, since the volume may hold anyone's data.
	known    decide.Local
	contents state.Contents
	archiver archive.Archiver
}

func findStopped(ctx context.Context, config pod.Config) (*stopped, error) {
	p, err := pod.Open(config)
	if err != nil {
		return nil, err
	}
	s := &stopped{Pod: p}
	s.known = p.Placements.Look(p.Name, p.Cluster, state.Contents{}, decide.Copies{Mounted: p.Copies().Mounted}, time.Now())
	switch {
	case s.known.Fault != nil:
		return nil, s.known.Fault
	case s.known.Self == nil:
		return nil, fmt.Errorf("the placement does not list %s in cluster %s", p.Name, p.Cluster)
	}
	options := p.Options(s.known.Address())
	if s.archiver, err = archive.For(p.System, options); err != nil {
		return nil, err
	}
	for _, port := range []int{p.AgentPort, options.Ports.Client} {
		if conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", options.Local(port)); err == nil {
			return nil, errors.Join(errors.New("this member is running: use `kubectl quorum restore`, which works on stopped ones"), conn.Close())
		}
	}
	s.contents, err = p.Volume.Read()
	return s, err
}

// Survey prints what a restore must know of the volume.
func Survey(ctx context.Context, config pod.Config, out io.Writer) error {
	s, err := findStopped(ctx, config)
	if err != nil {
		return err
	}
	// Data that is missing or unreadable is what a restore is for.
	counter, _ := s.archiver.Counter()
	return json.NewEncoder(out).Encode(state.Survey{
		System: s.System.Name, EnsembleID: s.known.Placement.EnsembleID, Epoch: s.known.Placement.Epoch,
		Recoveries: s.contents.Identity.Recovery.Count, Counter: counter,
	})
}

// Restore sets the member's data aside. One member gets the backup from in, and each other is left to join it. It prints the new identity.
func Restore(ctx context.Context, config pod.Config, options RestoreOptions, in io.Reader, out io.Writer) error {
	s, err := findStopped(ctx, config)
	if err != nil {
		return err
	}
	if placement := s.known.Placement; placement.EnsembleID != options.EnsembleID || placement.Epoch != options.Epoch {
		return fmt.Errorf("this cluster's placement is of the ensemble %s at epoch %d, and the hub's of %s at epoch %d: try again",
			placement.EnsembleID, placement.Epoch, options.EnsembleID, options.Epoch)
	}
	if options.Recovery.Count <= s.contents.Identity.Recovery.Count {
		return errors.New("the volume has been restored or recovered since this restore began: try again")
	}
	identity := s.known.ListedIdentity()
	identity.Recovery = options.Recovery
	getsData := identity.ID == options.Recovery.From
	identity.Adopted, identity.Waiting = getsData, !getsData

	err = s.Volume.Replace(time.Now(), func(staged volume.Volume) error {
		if getsData {
			if err := s.load(staged, in, options.Above); err != nil {
				return fmt.Errorf("the volume is as it was, because the backup could not be loaded: %w", err)
			}
		}
		return staged.SetIdentity(identity)
	})
	if err != nil {
		return err
	}
	// The hub may never have seen a quorum. The empty members must still wait for the restored one, and not found an ensemble.
	s.Placements.NoteQuorum(s.known.Placement)
	if err := s.SavePlacement(); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(identity)
}

func (s *stopped) load(staged volume.Volume, in io.Reader, above uint64) error {
	reader, err := backup.NewReader(in)
	if err != nil {
		return err
	}
	if reader.Manifest.System != s.System.Name {
		return fmt.Errorf("it is of %s, and this member runs %s", reader.Manifest.System, s.System.Name)
	}
	folder := filepath.Join(string(staged), "unpacked")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	err = reader.Unpack(func(file backup.File) error {
		unpacked, err := os.OpenFile(filepath.Join(folder, file.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(unpacked, file)
		return errors.Join(err, unpacked.Close())
	})
	if err != nil {
		return err
	}
	self := s.known.Self
	at := s.Options(self.Address)
	at.ConfigDir, at.DataDir = staged.ConfigDir(), staged.DataDir()
	alone := []driver.Server{{ID: self.ID, Address: self.Address, Voter: true}}
	loader, err := archive.For(s.System, at)
	if err != nil {
		return err
	}
	return loader.Load(folder, driver.Start{Mode: driver.Resume, ID: self.ID, Token: rand.Text(), Servers: alone}, above)
}
