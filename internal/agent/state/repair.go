package state

// These are what the agent's commands print for kubectl-quorum, which may be of another release.

// Inspection is where one member stands.
type Inspection struct {
	System   string   `json:"system"`
	Identity Identity `json:"identity,omitzero"`
	HasData  bool     `json:"hasData,omitempty"`
	// Foreign means that the data awaits a person's word, as after a workload was created again.
	Foreign bool `json:"foreign,omitempty"`
	// Votes means that the server is a voter in a quorum, with this member's present data.
	Votes   bool `json:"votes,omitempty"`
	Leading bool `json:"leading,omitempty"`
	// ApplicationID is that of the quorum.
	ApplicationID string   `json:"applicationID,omitempty"`
	Alarms        []string `json:"alarms,omitempty"`
	// Position is how far the data's history goes, if that can be told.
	Position *uint64 `json:"position,omitempty"`
	// Term outranks Position, in a system that has one.
	Term uint64 `json:"term,omitempty"`
	// Empty means that no client has left anything in the ensemble. It is told on request, by a voter.
	Empty bool `json:"empty,omitempty"`
}

// Verdict is what adopt or recover would do on one member.
type Verdict struct {
	Inspection
	// Refusal is what speaks against it even under --force, and Doubt what does without.
	Refusal string `json:"refusal,omitempty"`
	Doubt   string `json:"doubt,omitempty"`
}

// Survey is what a restore must know of one volume before it changes any.
type Survey struct {
	System string `json:"system"`
	// EnsembleID and Epoch are those of the cluster's copy of the placement.
	EnsembleID string `json:"ensembleID"`
	Epoch      int64  `json:"epoch"`
	// Recoveries is the count in the volume's identity, and Counter the data's revision or epoch. Each is 0 if unknown.
	Recoveries int32  `json:"recoveries,omitempty"`
	Counter    uint64 `json:"counter,omitempty"`
}

// Copy is a folder on a volume, other than the present member's.
type Copy struct {
	Name  string   `json:"name"`
	Kind  CopyKind `json:"kind"`
	Bytes int64    `json:"bytes"`
	// Lineage is for the agent's own judgement.
	Lineage Lineage `json:"-"`
}

// Lineage is the same for two copies only if the later can stand for the earlier.
// A restore, a recovery or a new founding begins another, and data that has never been part of a quorum has no ApplicationID.
type Lineage struct {
	EnsembleID, ApplicationID string
	Recovery                  Recovery
	// Folder sets apart data that does not tell whose it is.
	Folder string
}

// CopyKind says what a Copy is worth.
type CopyKind string

// The kinds of copies.
const (
	CopyData CopyKind = "Data"
	// CopyEmpty is of a member that had no data yet.
	CopyEmpty CopyKind = "Empty"
	// CopyUnfinished is what a crash left of a restore, or of a removal.
	CopyUnfinished CopyKind = "Unfinished"
	// CopyInUse may yet become the present member again.
	CopyInUse CopyKind = "InUse"
)

// PrunableCopy is a Copy with the agent's word on it.
type PrunableCopy struct {
	Copy
	// Kept is why it stays, unless that is overruled by --force. Nothing overrules CopyInUse.
	Kept string `json:"kept,omitempty"`
}
