package state

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Identity says whose data a volume holds.
type Identity struct {
	EnsembleID string `json:"ensembleID"`
	ID         int32  `json:"id"`
	Since      int64  `json:"since"`
	Address    string `json:"address"`
	// Waiting means that the member is empty, runs no server, and asks to be admitted.
	Waiting bool `json:"waiting,omitempty"`
	// Recovering is set from the start of a recovery until the server leads alone.
	Recovering bool     `json:"recovering,omitempty"`
	Recovery   Recovery `json:"recovery,omitzero"`
	// Adopted means that the data came from another workload, or from a server without an agent.
	Adopted bool `json:"adopted,omitempty"`
	// AwaitsQuorum is set from an adoption until the server votes. Until then, nothing shows that the data is current.
	AwaitsQuorum bool `json:"awaitsQuorum,omitempty"`
	// Moved is set for as long, if the data was adopted at another address than the one that its member list has.
	Moved bool `json:"moved,omitempty"`
}

// HasServer reports whether a server may run on this identity.
func (i Identity) HasServer() bool { return i.ID != 0 && !i.Waiting }

// Is reports whether this is the identity of that very member, and not of a predecessor with its id.
func (i Identity) Is(ensembleID string, member v1alpha1.Member) bool {
	return i.EnsembleID == ensembleID && i.ID == member.ID && i.Since == member.Since
}

// Recovery names the last recovery from a lost majority. Data from before it is obsolete.
type Recovery struct {
	Count int32 `json:"count"`
	// From is the id of the member whose data was kept.
	From int32 `json:"from"`
}

// Generation names the recovery for a driver.Start.
func (r Recovery) Generation() string {
	if r.Count == 0 {
		return ""
	}
	return fmt.Sprintf("recovery-%d-from-%d", r.Count, r.From)
}

// RecoveryRequest is a person's word to the supervisor. The first release's is empty, and so has expired.
type RecoveryRequest struct {
	// At is on the clock of the pod's node.
	At time.Time `json:"at"`
	// Holders is how many members then answered and had data, this one included.
	Holders int `json:"holders,omitempty"`
	// Leaving says that the member was Leaving already, and that the person went on in spite of that.
	Leaving bool `json:"leaving,omitempty"`
	// Abort asks to undo the recovery.
	Abort bool `json:"abort,omitempty"`
}

// Contents is what a volume holds.
type Contents struct {
	// Identity is zero when there is none.
	Identity Identity
	// ApplicationID is empty until the data has been part of a quorum.
	ApplicationID string
	// Used means that the data folder is not empty.
	Used bool
	// Unidentified names files that no identity accounts for.
	Unidentified []string
	// RecoveryRequested means that there is a Request.
	RecoveryRequested bool
	Request           RecoveryRequest
	// HasBackup means that the member as it was before its recovery can be brought back.
	HasBackup bool
	Run       Run
	// Replacement is zero unless the member wants one.
	Replacement Replacement
}

// ProvesFounding reports whether the data shows that its ensemble exists, so that nobody may found it empty.
func (c Contents) ProvesFounding() bool {
	return c.Used && (c.ApplicationID != "" || c.Identity.Adopted)
}

// EnsembleOfData is the id of the ensemble whose data the volume holds, or empty.
func (c Contents) EnsembleOfData() string {
	if !c.Used {
		return ""
	}
	return c.Identity.EnsembleID
}
