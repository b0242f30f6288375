package steps

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// State is everything that the planner remembers about a workload, in the form in which it is stored.
type State struct {
	EnsembleID   string
	Epoch        int64
	Bootstrapped bool
	// InheritsClaims is set from Succeed until bootstrap.
	InheritsClaims bool
	Members        []v1alpha1.Member
	Turns          []v1alpha1.Turn
	Progress
}

// Progress is the part of State that only the scheduler reads. It is stored as
// JSON, so a field may be added but never renamed or given a new meaning.
type Progress struct {
	Hosts []Host `json:"hosts,omitempty"`
	// Spent lists the ordinal blocks handed out so far, longest ago first.
	Spent []int32 `json:"spent,omitempty"`
	// Reused lists the members whose ordinal an earlier member had.
	Reused []int32 `json:"reused,omitempty"`
	// Ran is set once a founder may have taken a write. From then on the founders are fixed.
	Ran    bool `json:"ran,omitempty"`
	Paused bool `json:"paused,omitempty"`
	// Forgetful says that the document was restored, and so Ran may have been set. It lasts until bootstrap, or the user's word.
	Forgetful bool `json:"forgetful,omitempty"`
	// Recalled is when the founders were told to stop, so that they can be replaced. Stopped is when their clusters confirmed it.
	Recalled time.Time `json:"recalled,omitzero"`
	Stopped  time.Time `json:"stopped,omitzero"`

	Goal *Goal `json:"goal,omitempty"`
	// Underway has one entry for each member that is Joining or Leaving.
	Underway  []Transition `json:"underway,omitempty"`
	Cooldowns []Cooldown   `json:"cooldowns,omitempty"`
	// Suspects has the clusters that lost a member while they were ready, which no rebalance adds to.
	Suspects []Cooldown `json:"suspects,omitempty"`
	// Absences has the Active members that the last quorum report did not list as reachable.
	Absences []Absence `json:"absences,omitempty"`
	// Trial is the last template generation that was seen waiting while a majority was ready.
	Trial int64 `json:"trial,omitempty"`
	// TrialReplicas is the workload's count at that generation, for as long as the template is waiting.
	TrialReplicas *int32 `json:"trialReplicas,omitempty"`
	// TrialSince is when that template was first seen, under gate Reported.
	TrialSince time.Time `json:"trialSince,omitzero"`
	// Resumed is when a pause ended, until a majority is seen.
	Resumed time.Time `json:"resumed,omitzero"`
	// Restarted is when the last pause ended. Unlike Resumed it outlasts the first majority, as the reports from before it do.
	Restarted time.Time `json:"restarted,omitzero"`
	// MajorityLost is since when no majority has been seen to be ready.
	MajorityLost time.Time `json:"majorityLost,omitzero"`
	// MajorityBack is when it was seen again, for step-timeout.
	MajorityBack time.Time `json:"majorityBack,omitzero"`
	// TakenBack is the epoch at which the members were taken from a report, for as long as dispatch stays suspended.
	TakenBack int64 `json:"takenBack,omitempty"`
	// Suspended says that dispatch to every host was last seen to be suspended.
	Suspended bool `json:"suspended,omitempty"`
	// LastTurn is the member that got the last turn.
	LastTurn int32 `json:"lastTurn,omitempty"`
	// Sequence counts goals and steps, so that no two await the same approval.
	Sequence int64 `json:"sequence,omitempty"`
}

// Host is a cluster that holds replicas, is about to, or did until its Work is gone.
type Host struct {
	Name      string `json:"name"`
	ClusterID string `json:"clusterID,omitempty"`
	// Block numbers the host's members: their ids start at ten times Block, plus one.
	Block        int32 `json:"block,omitempty"`
	OrdinalStart int32 `json:"ordinalStart,omitempty"`
	// Used counts the ordinals that have had a member, and so may have a claim.
	Used int32 `json:"used,omitempty"`
	// Surplus counts the pods of lost members, kept until their replacements are ready.
	Surplus int32 `json:"surplus,omitempty"`
	// Lagging says that spec.clusters still counts a pod that has been released, as it does while dispatch is suspended.
	Lagging bool `json:"lagging,omitempty"`
	// Started is when the host was first given replicas.
	Started time.Time `json:"started,omitzero"`
	// Reclaimed marks a host whose members were learned from a report, until spec.clusters has their count.
	Reclaimed bool `json:"reclaimed,omitempty"`
	// Uniform is the template generation at which all the host's pods were last seen to have one revision, since it was last open.
	Uniform int64 `json:"uniform,omitempty"`
	// Renewed is the template generation that all the host's pods were last seen to have, in a rollout that has not finished.
	Renewed int64 `json:"renewed,omitempty"`
	// Ran says that a report came from the host before bootstrap.
	Ran bool `json:"ran,omitempty"`
	// Unwatched says that the cluster was out of reach before bootstrap, so that its founders may have run and left no report.
	Unwatched bool `json:"unwatched,omitempty"`
	// Fence is set from a change to the host until its status is proven to show that change.
	Fence *Fence `json:"fence,omitempty"`
	// Shown is the generation that passed the last fence. Regressed is since when the status has had a lower one.
	Shown     int64     `json:"shown,omitempty"`
	Regressed time.Time `json:"regressed,omitzero"`
	// Nudges is added to the partition that closes the host. A change that is taken back before it arrives
	// would leave the workload as it was, so that its generation never passed the fence.
	Nudges int32 `json:"nudges,omitempty"`
	// Updating is when the host was opened to template changes. With Repairs, it is a stored update.
	Updating time.Time `json:"updating,omitzero"`
	// Interrupted is when the host was closed again with a pod that is not ready. It lasts until every pod is.
	Interrupted time.Time `json:"interrupted,omitzero"`
	// Tried is how far the last update got, until the host's pods are seen to have one revision.
	Tried Attempt `json:"tried,omitzero"`
	// SeveralDown says that, in or after an update, more than one voter may have been down at once. It lasts until every pod is ready.
	SeveralDown bool `json:"severalDown,omitempty"`
	// Repairs counts the pods that the update may replace though no member is spare, since they are not ready.
	Repairs int32 `json:"repairs,omitempty"`
	// Down counts the voters that have been down since before the update.
	Down int32 `json:"down,omitempty"`
	// ShieldedFor is the member for whose restart the host is closed in the middle of its update.
	ShieldedFor int32 `json:"shieldedFor,omitempty"`
	// Pinned identifies the template that the update is confined to. Overtaken is since when the workload has had another.
	Pinned    string    `json:"pinned,omitempty"`
	Overtaken time.Time `json:"overtaken,omitzero"`
	// Probed is when an update was made or, later, shown, whose counts looked done before it.
	Probed time.Time `json:"probed,omitzero"`
	// FromOneRevision says that every pod which the pinned template must replace has the current revision.
	FromOneRevision bool `json:"fromOneRevision,omitempty"`
	// Gaining is when a Stateless host got replicas that others wait for.
	Gaining time.Time `json:"gaining,omitzero"`
}

// Attempt is a template generation, and how many of a host's pods were last seen to have it.
type Attempt struct {
	Template int64 `json:"template"`
	Updated  int32 `json:"updated,omitempty"`
	// Replaced is the most pods that were seen not to have the current revision.
	Replaced int32 `json:"replaced,omitempty"`
}

// Fence records the generation that a host reflected before a change.
type Fence struct {
	Generation int64     `json:"generation"`
	Since      time.Time `json:"since"`
	// Template is the template generation that the host reflected then, or zero.
	Template int64 `json:"template,omitempty"`
	// Revokes says that the change takes back an opening that had yet to show, so that the next generation may be that opening's.
	Revokes bool `json:"revokes,omitempty"`
}

// Transition is a stored join or leave, as its member is Joining or Leaving.
type Transition struct {
	Member int32 `json:"member"`
	// Epoch is the first at which a report can speak of the transition.
	Epoch int64     `json:"epoch"`
	Since time.Time `json:"since"`
	// Withdrawn marks a leaver that never became Active.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Doubtful marks a joiner whose cluster has been seen with a voter down, so that its ready count may include the joiner.
	Doubtful bool `json:"doubtful,omitempty"`
	// Lost marks a leaver that was down, whose pod stays until its replacement is ready.
	Lost bool `json:"lost,omitempty"`
	// Released is set once the leaver no longer counts as a voter. Its pod then goes, unless Announcing is set.
	Released bool `json:"released,omitempty"`
	// Announcing keeps the pod until the order to leave has reached every cluster. Probed says that each has since been asked for a status.
	Announcing bool `json:"announcing,omitempty"`
	Probed     bool `json:"probed,omitempty"`
}

// Absence is since when a member's peers have not reached it, on the scheduler's clock.
type Absence struct {
	Member int32     `json:"member"`
	Since  time.Time `json:"since"`
	// PodsDown says that the member's cluster has a pod that is not ready. PodsBack is when it last ceased to.
	PodsDown bool      `json:"podsDown,omitempty"`
	PodsBack time.Time `json:"podsBack,omitzero"`
}

// Cooldown keeps new members out of a cluster in which one failed to join, or was lost.
type Cooldown struct {
	Cluster string    `json:"cluster"`
	Until   time.Time `json:"until"`
}

// Cause is why a goal exists.
type Cause string

// The causes.
const (
	// CauseRequired is a first placement, a new count, or a replica that breaks rule 1.
	CauseRequired Cause = "Required"
	// CauseRepair replaces lost replicas.
	CauseRepair Cause = "Repair"
	// CauseRebalance is a move that is only better.
	CauseRebalance Cause = "Rebalance"
)

// Goal is a target that the scheduler has decided to reach.
type Goal struct {
	Counts model.Counts `json:"counts"`
	Cause  Cause        `json:"cause"`
	// Policy is a digest of the policy that the goal answers, and Term its affinity term.
	Policy string `json:"policy"`
	Term   string `json:"term,omitempty"`
	// Relaxed marks a repair that could keep nothing of rule 1 but filters and capacity.
	Relaxed bool `json:"relaxed,omitempty"`
	// Origin is where the change began, however often it has been replanned since.
	Origin Origin `json:"origin"`
	// Keep lists the levels that both the origin and the goal survive.
	Keep []v1alpha1.Level `json:"keep,omitempty"`
	// Weaker marks a move that keeps the count and survives less.
	Weaker   bool  `json:"weaker,omitempty"`
	Sequence int64 `json:"sequence"`
	Approved bool  `json:"approved,omitempty"`
	Begun    bool  `json:"begun,omitempty"`
	// Steps are those that have not begun, in Quorum mode.
	Steps []v1alpha1.Step `json:"steps,omitempty"`
}

// Origin describes the placement before a change.
type Origin struct {
	Replicas int32            `json:"replicas"`
	Survives []v1alpha1.Level `json:"survives,omitempty"`
}

// Host returns the host of that name, or nil.
func (s *State) Host(name string) *Host {
	for i := range s.Hosts {
		if s.Hosts[i].Name == name {
			return &s.Hosts[i]
		}
	}
	return nil
}

// HoldsTemplate reports whether template changes are kept from the host. They never
// are before bootstrap. A joiner or a leaver may vote, so its host is closed like any other.
func (s *State) HoldsTemplate(host *Host) bool {
	return s.Bootstrapped && (host.Updating.IsZero() || host.ShieldedFor != 0)
}

// KeptFromCure counts the pods that a cure must not reach: all below the highest member's, until the rest can be afforded.
func (s *State) KeptFromCure(host *Host) (pods int32) {
	if !s.Bootstrapped || host.Updating.IsZero() || host.Repairs != 1 {
		return 0
	}
	for _, member := range s.Members {
		if member.Cluster == host.Name {
			pods = max(pods, model.Ordinal(member.Name)-host.OrdinalStart)
		}
	}
	return pods
}
