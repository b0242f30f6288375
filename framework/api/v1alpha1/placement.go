package v1alpha1

import (
	"encoding/json"
	"slices"
	"time"
)

// Placement is the placement document: where a workload's replicas are, who its
// members are, and what is about to change.
type Placement struct {
	APIVersion string   `json:"apiVersion"`
	Workload   Workload `json:"workload"`
	// EnsembleID is fixed for the life of the workload. A re-created workload gets a new one.
	EnsembleID string `json:"ensembleID,omitempty"`
	// Epoch rises whenever the members or the counts change.
	Epoch int64 `json:"epoch"`
	Phase Phase `json:"phase"`
	// Bootstrapped turns true at the first ready majority and stays true. From
	// then on a member must join, never found.
	Bootstrapped bool `json:"bootstrapped"`
	// InheritsClaims is true until bootstrap if the founders are the last members of a deleted workload.
	// Any one of them may hold its data.
	InheritsClaims bool `json:"inheritsClaims,omitempty"`
	Mode           Mode `json:"mode,omitempty"`
	Gate           Gate `json:"gate,omitempty"`
	// Drains is empty for DrainsLocal.
	Drains Drains `json:"drains,omitempty"`

	// Replicas is the count that the workload asks for.
	Replicas int32 `json:"replicas"`
	// WithoutReplicas marks a workload that has no count, such as a CronJob. Each of its Clusters runs one copy, and shows zero replicas.
	WithoutReplicas bool `json:"withoutReplicas,omitempty"`
	// Quorum is a majority of Replicas, in Quorum mode.
	Quorum       int32 `json:"quorum,omitempty"`
	MinAvailable int32 `json:"minAvailable"`

	// Clusters is the placement now, sorted by name.
	Clusters []Cluster `json:"clusters"`
	// Survives lists the levels at which Clusters can lose any one domain.
	Survives []Level `json:"survives"`
	// ZoneSets has those of Clusters whose pods are spread over zones, sorted by cluster.
	ZoneSets []ZoneSet `json:"zoneSets,omitempty"`
	// Members is sorted by id, and empty in Stateless mode.
	Members []Member `json:"members,omitempty"`
	// PreferredLeaders lists groups of ids, the most wanted group first. The members of one group are equally good leaders.
	// It can change within an epoch.
	PreferredLeaders [][]int32 `json:"preferredLeaders,omitempty"`
	// CannotHandOver repeats what a report has said, under SettingClientsIn or SettingLeaderIn. No leader is then preferred.
	CannotHandOver bool `json:"cannotHandOver,omitempty"`
	// Turns are those of the members that may stop now. They can change within an epoch.
	Turns []Turn `json:"turns,omitempty"`
	// CertificateExpires is the earliest such time that a report has given. It is absent from ConfigMaps.
	CertificateExpires *time.Time `json:"certificateExpires,omitempty"`
	// Voters is the count that every step is judged by, in Quorum mode. It is absent from ConfigMaps.
	Voters *Voters `json:"voters,omitempty"`
	// Behind says that the members have gone on from this document, as after a restore of the hub. Voters then
	// counts members that the document lacks. It is absent from ConfigMaps.
	Behind bool `json:"behind,omitempty"`
	// HeldWithMajority is set in ConfigMaps alone. It says that the phase is Held though the scheduler last counted a majority ready.
	HeldWithMajority bool `json:"heldWithMajority,omitempty"`
	// Unready lists the members that are not known to be ready voters, by id. It is absent from ConfigMaps.
	Unready []UnreadyMember `json:"unready,omitempty"`

	// Target is the goal. It is nil only when no valid placement exists.
	Target *Target `json:"target,omitempty"`
	// Steps lead from Clusters to Target. A step that is under way comes first.
	Steps []Step `json:"steps,omitempty"`
	// NotBefore is when a pending failover or rebalance may start.
	NotBefore *time.Time `json:"notBefore,omitempty"`
	// Awaiting is the value that AnnotationApproved must have for the change to go on.
	Awaiting string   `json:"awaiting,omitempty"`
	Reason   Reason   `json:"reason,omitempty"`
	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	// Progress is the scheduler's own memory. It is absent from ConfigMaps, and
	// its contents are no part of this API.
	Progress json.RawMessage `json:"progress,omitempty"`
	// Checksum lets the scheduler notice an edit of the binding's annotation.
	Checksum string `json:"checksum,omitempty"`
}

// Workload names the object that is placed.
type Workload struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
}

// Cluster is one cluster's share of a placement.
type Cluster struct {
	Name string `json:"name"`
	// ClusterID is what {cluster} stands for in addresses.
	ClusterID string `json:"clusterID,omitempty"`
	Replicas  int32  `json:"replicas"`
	// OrdinalStart is the ordinal of the cluster's first member.
	OrdinalStart  int32    `json:"ordinalStart"`
	Provider      string   `json:"provider,omitempty"`
	Region        string   `json:"region,omitempty"`
	Zones         []string `json:"zones,omitempty"`
	Architectures []string `json:"architectures,omitempty"`
	// Ready counts the replicas that the scheduler last knew to be ready. It is absent from ConfigMaps.
	Ready int32 `json:"ready,omitempty"`
	// Down says that the hub could not reach the cluster, so that any ready members
	// are known from their peers. It is absent from ConfigMaps.
	Down bool `json:"down,omitempty"`
}

// ZoneSet is the zones that one cluster's pods are spread over. kube-scheduler picks each pod's.
type ZoneSet struct {
	Cluster string   `json:"cluster"`
	Zones   []string `json:"zones"`
	// MostInOne is how many of the cluster's replicas the loss of one of them can take.
	MostInOne int32 `json:"mostInOne"`
	// OwnRule says that the pods' own anti-affinity or spread is relied on, and their template is left alone.
	OwnRule bool `json:"ownRule,omitempty"`
}

// Voters counts the members that vote. Under GateReported it goes by the application's own list.
type Voters struct {
	Count int32 `json:"count"`
	// Ready counts those that the scheduler last knew to be ready, and to reach each other.
	Ready int32 `json:"ready"`
}

// UnreadyMember says what is wrong with one member.
type UnreadyMember struct {
	ID        int32           `json:"id"`
	Condition MemberCondition `json:"condition"`
	// Since is when the member's peers were first reported not to reach it.
	Since *time.Time `json:"since,omitempty"`
	// Trouble is the reporter's own account.
	Trouble string `json:"trouble,omitempty"`
}

// MemberCondition is why a member is not counted as ready. Later versions may add more.
type MemberCondition string

// The conditions.
const (
	// MemberNotReady has a pod that is not ready.
	MemberNotReady MemberCondition = "NotReady"
	// MemberUnreachable is in the application's member list, and takes no part.
	MemberUnreachable MemberCondition = "Unreachable"
	// MemberNotVoting is a learner, or is not in the application's member list.
	MemberNotVoting MemberCondition = "NotVoting"
	// MemberCutOff votes, and has a link to another voter that is down.
	MemberCutOff MemberCondition = "CutOff"
	// MemberUnknown is in a cluster that is down, or in one where counts show that some pod is not ready.
	MemberUnknown MemberCondition = "Unknown"
)

// Member is one replica with an identity.
type Member struct {
	// ID is unique in the ensemble, from 1 to 254.
	ID int32 `json:"id"`
	// Name is the workload's, a hyphen and the ordinal: a StatefulSet's pod name. A custom
	// resource's ordinals start at zero in each cluster, so its names repeat.
	Name    string      `json:"name"`
	Cluster string      `json:"cluster"`
	Address string      `json:"address"`
	State   MemberState `json:"state"`
	// Since is the epoch at which the member was added. It tells a reused id from its predecessor.
	Since int64 `json:"since"`
}

// Target is the placement that the steps lead to.
type Target struct {
	Clusters []Share `json:"clusters"`
	Survives []Level `json:"survives"`
	// ZoneSets is as in Placement. The set of a cluster that has no member yet can still change.
	ZoneSets []ZoneSet `json:"zoneSets,omitempty"`
	// WriteMilliseconds is the time that a write spends on the network. It is nil without
	// SettingClientsIn, and if a round trip that it depends on is unknown.
	WriteMilliseconds *int64 `json:"writeMilliseconds,omitempty"`
	// AfterLoss has an entry for each of the target's regions, by name, under SettingClientsIn.
	AfterLoss []RegionLoss `json:"afterLoss,omitempty"`
}

// RegionLoss is what becomes of writes when a region is lost, until its members are replaced.
type RegionLoss struct {
	Region string `json:"region"`
	// WriteMilliseconds is nil if the time is unknown, or no majority remains.
	WriteMilliseconds *int64 `json:"writeMilliseconds,omitempty"`
	LosesMajority     bool   `json:"losesMajority,omitempty"`
}

// Share is a count of replicas in one cluster.
type Share struct {
	Name     string `json:"name"`
	Replicas int32  `json:"replicas"`
}

// Step is one change on the way to the target.
type Step struct {
	Action  Action `json:"action"`
	Cluster string `json:"cluster"`
	// Count is set in Stateless mode. In Quorum mode a step changes one member.
	Count int32 `json:"count,omitempty"`
	// Exposed lists the levels that are survived before and after the whole change, but not after this step.
	Exposed []Level `json:"exposed,omitempty"`
	// ForcedBy is the entry of SettingAtMost that puts a removal before its replacement, or else ForcedByMaxVoters.
	// Such a step is exposed even if no level is: it leaves fewer replicas than the workload has.
	ForcedBy string `json:"forcedBy,omitempty"`
}

// ForcedByMaxVoters marks a removal that comes first because the ensemble has all the voters that its report allows.
const ForcedByMaxVoters = "maxVoters"

// LeaderRank is the index of a member's group in PreferredLeaders, or else the number of groups. The lower is preferred.
func (p *Placement) LeaderRank(id int32) int {
	for rank, group := range p.PreferredLeaders {
		if slices.Contains(group, id) {
			return rank
		}
	}
	return len(p.PreferredLeaders)
}

// MembersIn returns the members in one cluster.
func (p *Placement) MembersIn(cluster string) []Member {
	var members []Member
	for _, member := range p.Members {
		if member.Cluster == cluster {
			members = append(members, member)
		}
	}
	return members
}
