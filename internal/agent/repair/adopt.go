// Package repair has the two commands that a person runs in a pod: adopt and recover.
package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// AdoptOptions are Adopt's own.
type AdoptOptions struct {
	// From is the data folder of a server without an agent, relative to the volume.
	From string
	// OldVoters is the size of that server's ensemble, where its data records none or too few.
	OldVoters int
	// Force adopts data that may lack acknowledged writes.
	Force bool
}

// Adopt makes the data on the volume this member's.
func Adopt(ctx context.Context, config pod.Config, options AdoptOptions, out io.Writer) error {
	p, err := pod.Open(config)
	if err != nil {
		return err
	}
	contents, err := p.Volume.Read()
	if err != nil {
		return err
	}
	// The placement must be that of the ensemble which takes the data, as an empty member would see it.
	copies := p.Copies()
	adoption := decide.Adoption{Local: p.Placements.Look(p.Name, p.Cluster, state.Contents{}, copies, time.Now()), Saved: copies.Saved}
	adoption.Contents = contents
	switch {
	case adoption.Fault != nil:
		return adoption.Fault
	case adoption.Self == nil:
		return fmt.Errorf("the placement does not list %s in cluster %s", p.Name, p.Cluster)
	case contents.Identity.ID != 0 && options.From != "":
		return errors.New("the volume has an identity, so its data is in place: leave out --from")
	}
	if adoption.OldVoters, err = inspect(p, adoption.Local, options); err != nil {
		return err
	}
	adoption.Answers = p.Peers.AskAll(ctx, adoption.Placement.Members, peers.Question{From: adoption.Address()})
	if err := adoption.Check(options.Force); err != nil {
		return err
	}

	if options.From != "" {
		err = p.Volume.MoveIn(options.From)
	} else if !contents.Identity.AwaitsQuorum {
		// Data that is adopted twice without a quorum in between keeps the placement under which it last served.
		err = p.SaveFormerPlacement(adoption.Former())
	}
	if err != nil {
		return err
	}
	identity := adoption.NewIdentity()
	if err := p.Volume.SetIdentity(identity); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "The data is now that of member %d of the ensemble %s.\n", identity.ID, identity.EnsembleID)
	return err
}

// inspect checks that the data is whole. For data without an identity, it returns the size of the old ensemble.
func inspect(p *pod.Pod, known decide.Local, options AdoptOptions) (oldVoters int, err error) {
	at := p.Options(known.Address())
	if options.From != "" {
		at.DataDir = filepath.Join(string(p.Volume), options.From)
	}
	server := p.System.New(at)
	if hasData, err := server.HasData(); err != nil {
		return 0, err
	} else if !hasData {
		return 0, fmt.Errorf("%s holds no data of %s: name its data folder with --from", at.DataDir, p.System.Name)
	}
	if known.Identity.ID != 0 {
		return 0, nil
	}
	return server.CheckImport(options.OldVoters)
}
