// Package repair has the commands that touch a member's data on a person's word, given in the pod or through kubectl-quorum.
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
	// Verdict only checks, and prints a state.Verdict.
	Verdict bool
}

// Adopt makes the data on the volume this member's.
func Adopt(ctx context.Context, config pod.Config, options AdoptOptions, out io.Writer) error {
	p, err := pod.Open(config)
	if err != nil {
		return err
	}
	if options.From != "" && !filepath.IsLocal(options.From) {
		return fmt.Errorf("--from is %q: name a folder inside the volume %s, relative to it", options.From, p.Volume)
	}
	adoption, err := prepareAdoption(ctx, p, options)
	if options.Verdict {
		return printVerdict(ctx, config, options.From, err, adoption.Check, out)
	} else if err != nil {
		return err
	}
	if err := adoption.Check(options.Force); err != nil {
		return err
	}

	if options.From != "" {
		err = p.Volume.MoveIn(options.From)
	} else if !adoption.Identity.AwaitsQuorum {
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

func prepareAdoption(ctx context.Context, p *pod.Pod, options AdoptOptions) (adoption decide.Adoption, err error) {
	contents, err := p.Volume.Read()
	if err != nil {
		return adoption, err
	}
	// The placement must be that of the ensemble which takes the data, as an empty member would see it.
	copies := p.Copies()
	adoption = decide.Adoption{Local: p.Placements.Look(p.Name, p.Cluster, state.Contents{}, copies, time.Now()), Saved: copies.Saved}
	adoption.Contents = contents
	switch {
	case adoption.Fault != nil:
		return adoption, adoption.Fault
	case adoption.Self == nil:
		return adoption, fmt.Errorf("the placement does not list %s in cluster %s", p.Name, p.Cluster)
	case contents.Identity.ID != 0 && options.From != "":
		return adoption, errors.New("the volume has an identity, so its data is in place: leave out --from")
	}
	if adoption.OldVoters, err = checkData(p, adoption.Local, options); err != nil {
		return adoption, err
	}
	adoption.Answers = p.Peers.AskAll(ctx, adoption.Placement.Members, peers.Question{From: adoption.Address()})
	return adoption, nil
}

// checkData checks that the data is whole. For data without an identity, it returns the size of the old ensemble.
func checkData(p *pod.Pod, known decide.Local, options AdoptOptions) (oldVoters int, err error) {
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
	if oldVoters, err = server.CheckImport(options.OldVoters); errors.Is(err, errors.ErrUnsupported) {
		return 0, fmt.Errorf("data of %s that no agent has run cannot be adopted: start empty, and copy it in with the system's own tools",
			p.System.Name)
	}
	return oldVoters, err
}
