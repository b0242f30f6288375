package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// Copy is one copy of the placement, or the reason why it cannot be used. It is zero where there is none.
type Copy struct {
	Placement *v1alpha1.Placement
	Err       error
}

// Copies are those that a member holds.
type Copies struct {
	// Mounted is the kubelet's copy of the ConfigMap, which can lag.
	Mounted Copy
	// Watched is the API server's copy, if it has given one.
	Watched Copy
	// Saved is the copy on the volume, or nil.
	Saved *v1alpha1.Placement
}

// Reading is the state of the placement at one moment.
type Reading struct {
	// Placement is the one that the member goes by, or nil. It is Confirmed, unless
	// the ensemble has yet to be founded or only this cluster's copy lists the pod.
	Placement *v1alpha1.Placement
	// Confirmed is the newest one of the member's ensemble that does not rest on one cluster's word, or nil.
	Confirmed *v1alpha1.Placement
	// Delivered is the one that this cluster holds, of whichever ensemble, or nil.
	Delivered *v1alpha1.Placement
	// Fault means that this cluster's copy is damaged or foreign. Nothing changes while it lasts.
	Fault error
	// Ignored means that this cluster's copy has differed from Placement for some time.
	Ignored error
}

// ownCopy is this cluster's copy, if it is of the member's ensemble.
func (r Reading) ownCopy() *v1alpha1.Placement {
	if r.Delivered == nil || r.Placement == nil || r.Delivered.EnsembleID != r.Placement.EnsembleID {
		return nil
	}
	return r.Delivered
}

// pending is this cluster's copy, if it is newer than the one that the member goes by.
func (r Reading) pending() *v1alpha1.Placement {
	if own := r.ownCopy(); own != nil && own.Epoch > r.Placement.Epoch {
		return own
	}
	return nil
}

// ConfirmedEpoch is the epoch above which other agents' placements are of interest.
func (r Reading) ConfirmedEpoch() int64 {
	if r.Confirmed == nil {
		return 0
	}
	return r.Confirmed.Epoch
}

// Placements chooses among the copies of the placement that reach one process, its own and other agents'.
// The confirmed epoch never falls, and bootstrapped never turns false. The zero value has seen none.
type Placements struct {
	ensembleID   string
	confirmed    *v1alpha1.Placement
	bootstrapped bool
	// ignoredSince is when this cluster's copy began to differ.
	ignoredSince time.Time
	// othersTookPartAt is when a member in another cluster was last seen to, or else when this process began to ask.
	othersTookPartAt time.Time
}

// Look follows the ensemble whose data the volume holds or, with no data, the one that is delivered.
func (p *Placements) Look(pod, cluster string, contents state.Contents, copies Copies, now time.Time) Local {
	known := Local{Contents: contents, Pod: pod, Cluster: cluster}
	known.Delivered, known.Fault = copies.delivered()
	ensembleID := cmp.Or(contents.EnsembleOfData(), ensembleOf(known.Delivered), p.ensembleID, ensembleOf(copies.Saved))
	if ensembleID != p.ensembleID {
		*p = Placements{ensembleID: ensembleID}
	}
	if p.isOurs(copies.Saved) {
		p.confirm(copies.Saved)
	}

	current, own := p.confirmed, known.Delivered
	if p.isOurs(own) {
		p.bootstrapped = p.bootstrapped || own.Bootstrapped
		switch {
		case current == nil:
			current = own
		case own.Epoch == current.Epoch && slices.Equal(own.Members, current.Members):
			// The gate and the steps can change within an epoch.
			current, p.confirmed = own, own
		case own.Epoch > current.Epoch && !p.bootstrapped && !contents.ProvesFounding():
			current = own
		case own.Epoch > current.Epoch && known.findIn(current) == nil && known.findIn(own) != nil:
			// A joiner must answer before others can confirm the placement that adds it.
			current = own
		}
	} else if own != nil {
		known.Fault = fmt.Errorf("ignoring the placement of the ensemble %s: this member belongs to %s", own.EnsembleID, ensembleID)
	}
	if contents.ProvesFounding() && current != nil {
		p.NoteQuorum(current)
	}

	known.Placement, known.Confirmed = p.withBootstrapped(current), p.withBootstrapped(p.confirmed)
	known.Self = known.findIn(known.Placement)
	known.Ignored = p.ignored(known.Reading, now)
	return known
}

// delivered is this cluster's copy, and what is wrong with it.
func (c Copies) delivered() (*v1alpha1.Placement, error) {
	mounted, watched := c.Mounted.Placement, c.Watched.Placement
	switch {
	case c.Watched == Copy{}:
		return mounted, c.Mounted.Err
	case watched == nil || mounted != nil && mounted.EnsembleID == watched.EnsembleID && mounted.Epoch > watched.Epoch:
		return mounted, c.Watched.Err
	}
	return watched, nil
}

func ensembleOf(placement *v1alpha1.Placement) string {
	if placement == nil {
		return ""
	}
	return placement.EnsembleID
}

func (p *Placements) isOurs(placement *v1alpha1.Placement) bool {
	return placement != nil && placement.EnsembleID == p.ensembleID
}

func (p *Placements) confirm(placement *v1alpha1.Placement) {
	p.bootstrapped = p.bootstrapped || placement.Bootstrapped
	if p.confirmed == nil || placement.Epoch > p.confirmed.Epoch {
		p.confirmed = placement
	}
}

// withBootstrapped never edits a placement that others may hold.
func (p *Placements) withBootstrapped(placement *v1alpha1.Placement) *v1alpha1.Placement {
	if placement == nil || placement.Bootstrapped || !p.bootstrapped {
		return placement
	}
	marked := *placement
	marked.Bootstrapped = true
	return &marked
}

// ignored is silent at first, because copies reach the clusters at different times.
func (p *Placements) ignored(reading Reading, now time.Time) error {
	own, current := reading.ownCopy(), reading.Placement
	if own == nil || own.Epoch == current.Epoch && slices.Equal(own.Members, current.Members) {
		p.ignoredSince = time.Time{}
		return nil
	}
	p.ignoredSince = cmp.Or(p.ignoredSince, now)
	prefix := fmt.Sprintf("ignoring this cluster's placement at epoch %d", own.Epoch)
	switch {
	case now.Sub(p.ignoredSince) < v1alpha1.ReportInterval:
		return nil
	case own.Epoch < current.Epoch:
		return fmt.Errorf("%s: epoch %d has been seen", prefix, current.Epoch)
	case own.Epoch == current.Epoch:
		return fmt.Errorf("%s: its members are not those that were confirmed at that epoch", prefix)
	case own.Epoch-current.Epoch > maxEpochJump:
		return fmt.Errorf("%s: that is too far above epoch %d to be the hub's", prefix, current.Epoch)
	}
	return fmt.Errorf("%s until a second cluster has the same: the ConfigMap was edited here, or the hub does not reach the others", prefix)
}

// NoteQuorum records that the ensemble exists, whether or not the scheduler knows yet.
// That confirms the placement which it was founded by, and which the member goes by.
func (p *Placements) NoteQuorum(current *v1alpha1.Placement) {
	if p.confirmed == nil || !p.bootstrapped {
		p.confirm(current)
	}
	p.bootstrapped = true
}

// ToSave returns the placement that must replace the copy on the volume, or nil if that copy will do.
func (p *Placements) ToSave(saved *v1alpha1.Placement) *v1alpha1.Placement {
	if p.isOurs(saved) {
		p.confirm(saved)
		if saved.Epoch == p.confirmed.Epoch && saved.Bootstrapped == p.bootstrapped {
			return nil
		}
	}
	return p.withBootstrapped(p.confirmed)
}
