package repair

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/archive"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// askTimeout is for a question to a server that had a quorum a moment ago.
const askTimeout = 30 * time.Second

// member is this pod's, as one command has found it.
type member struct {
	*pod.Pod
	known decide.Local
	// own is the answer of this pod's sidecar, or nil.
	own *state.Status
	state.Inspection
}

func findMember(ctx context.Context, config pod.Config) (*member, error) {
	p, err := pod.Open(config)
	if err != nil {
		return nil, err
	}
	m := &member{Pod: p}
	if m.known, err = p.Look(); err != nil {
		return nil, err
	}
	m.Inspection = state.Inspection{System: p.System.Name, Identity: m.known.Identity, Foreign: m.known.ForeignData() != nil}
	if m.HasData, err = p.Driver(m.known.Address()).HasData(); err != nil {
		return nil, err
	}
	if self := m.known.Self; self != nil {
		question := peers.Question{From: self.Address, Epoch: m.known.Placement.Epoch, WithPosition: true}
		m.own = p.Peers.AskAll(ctx, []v1alpha1.Member{*self}, question)[self.ID].Status
	}
	if own := m.own; own != nil {
		m.Position, m.Term, m.Alarms = own.Position, own.Term, own.Alarms
		if m.Votes = own.Votes() && m.known.IsAsListed() && !m.Foreign && !own.Identity.Recovering; m.Votes {
			m.Leading, m.ApplicationID = own.Leading, own.View.ApplicationID
		}
	}
	if m.Position == nil && m.HasData {
		m.readStoredPosition(m.Options(m.known.Address()))
	}
	return m, nil
}

// readStoredPosition leaves the position unknown if the files do not tell it.
func (m *member) readStoredPosition(at driver.Options) {
	if archiver, err := archive.For(m.Config.System, at); err == nil {
		if position, err := archiver.StoredPosition(); err == nil {
			m.Position = &position
		}
	}
}

// Inspect prints where the member stands. With contents, a voter also tells whether the ensemble is empty.
func Inspect(ctx context.Context, config pod.Config, contents bool, out io.Writer) error {
	m, err := findMember(ctx, config)
	if err != nil {
		return err
	}
	if contents && m.Votes {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		archiver, err := archive.For(config.System, m.Options(m.known.Address()))
		if err != nil {
			return err
		}
		if m.Empty, err = archiver.IsEmpty(ctx); err != nil {
			return fmt.Errorf("asking %s whether it is empty: %w", config.System.Name, err)
		}
	}
	return json.NewEncoder(out).Encode(m.Inspection)
}

// printVerdict prints what a check says with force and without, unless an obstacle kept it from being prepared.
// From names the data's folder, if the data has yet to be moved in.
func printVerdict(ctx context.Context, config pod.Config, from string, obstacle error, check func(force bool) error, out io.Writer) error {
	m, err := findMember(ctx, config)
	if err != nil {
		return err
	}
	if from != "" && m.Foreign && !m.HasData {
		at := m.Options(m.known.Address())
		at.DataDir = filepath.Join(string(m.Volume), from)
		m.readStoredPosition(at)
	}
	verdict := state.Verdict{Inspection: m.Inspection}
	if obstacle != nil {
		verdict.Refusal = obstacle.Error()
	} else if err := check(true); err != nil {
		verdict.Refusal = err.Error()
	} else if err := check(false); err != nil {
		verdict.Doubt = err.Error()
	}
	return json.NewEncoder(out).Encode(verdict)
}
