package v1alpha1

// Mode says whether replicas are members of an ensemble or interchangeable.
type Mode string

// The modes.
const (
	ModeQuorum    Mode = "Quorum"
	ModeStateless Mode = "Stateless"
)

// Gate says what ends a step.
type Gate string

// The gates.
const (
	// GateReady waits for ready pods.
	GateReady Gate = "Ready"
	// GateReported waits for a MembershipReport.
	GateReported Gate = "Reported"
)

// Approval says what waits for AnnotationApproved.
type Approval string

// The kinds of approval.
const (
	ApprovalNone   Approval = "None"
	ApprovalTarget Approval = "Target"
	ApprovalStep   Approval = "Step"
)

// Level is a kind of failure domain.
type Level string

// The levels that every Cluster has. LevelLabelPrefix and a label's key name any other.
const (
	LevelProvider Level = "provider"
	LevelRegion   Level = "region"
	LevelZone     Level = "zone"
	LevelCluster  Level = "cluster"

	LevelLabelPrefix = "label:"
)

// Room says whether a cluster may be given more replicas than it has room for.
type Room string

// The values of SettingRoom.
const (
	RoomRequired  Room = "Required"
	RoomPreferred Room = "Preferred"
)

// Phase sums up a placement.
type Phase string

// The phases.
const (
	// PhaseStarting means placed, and not yet bootstrapped.
	PhaseStarting Phase = "Starting"
	// PhaseStable means that no change is under way and every replica is ready.
	PhaseStable Phase = "Stable"
	// PhaseChanging means that steps are under way or await approval.
	PhaseChanging Phase = "Changing"
	// PhaseDegraded means that a replica is not ready and no change is under way.
	PhaseDegraded Phase = "Degraded"
	// PhaseHeld means that the scheduler will not act until something changes.
	PhaseHeld Phase = "Held"
)

// MemberState is where a member stands in the ensemble.
type MemberState string

// The states of a member.
const (
	// MemberJoining is to be added, and counts as no voter yet.
	MemberJoining MemberState = "Joining"
	// MemberActive is a voter.
	MemberActive MemberState = "Active"
	// MemberLeaving is to be removed from the membership. Its pod goes afterwards.
	MemberLeaving MemberState = "Leaving"
)

// Action is what a step does.
type Action string

// The actions.
const (
	ActionAdd    Action = "Add"
	ActionRemove Action = "Remove"
	// ActionUpdate lets a changed pod template reach one cluster.
	ActionUpdate Action = "Update"
)
