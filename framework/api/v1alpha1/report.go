package v1alpha1

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// ReportInterval is the longest that a reporter should go without a heartbeat. At rest, an ensemble's reporters may take turns.
	ReportInterval = 10 * time.Second
	// ReportLifetime is how long after its heartbeat a report is believed.
	ReportLifetime = 45 * time.Second
	// LongestRest bounds MembershipStatus.RestSeconds.
	LongestRest = 150 * time.Second
)

// The alarms that the scheduler knows. A reporter may name others.
const (
	// AlarmNoSpace means that the application's store is full, and takes no writes.
	AlarmNoSpace = "NOSPACE"
	// AlarmCorrupt means that the members' data differ. It stops all change.
	AlarmCorrupt = "CORRUPT"
)

// SchemeGroupVersion is the group and version of MembershipReport.
var SchemeGroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// MembershipReport carries the application's own member list back to the
// scheduler. Under GateReported the scheduler creates one in every hosting
// cluster, and an operator or quorum-agent writes its status.
type MembershipReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status MembershipStatus `json:"status,omitzero"`
}

// MembershipStatus is what the application says of its membership. Members are given by their ids.
type MembershipStatus struct {
	// EnsembleID and Epoch are those of the placement document that the reporter had read before it asked the application.
	EnsembleID string `json:"ensembleID,omitempty"`
	Epoch      int64  `json:"epoch,omitempty"`
	// ApplicationID is the application's own name for the ensemble, such as etcd's cluster id.
	ApplicationID string  `json:"applicationID,omitempty"`
	Voters        []int32 `json:"voters,omitempty"`
	Learners      []int32 `json:"learners,omitempty"`
	// Reachable lists the voters and learners that take part in the ensemble now.
	Reachable []int32 `json:"reachable,omitempty"`
	Leader    int32   `json:"leader,omitempty"`
	// QuorumRead is true when a majority confirmed the member list. No other report ends a step.
	QuorumRead bool `json:"quorumRead,omitempty"`
	// CannotHandOver says that the application cannot be told which member should lead.
	CannotHandOver bool `json:"cannotHandOver,omitempty"`
	// NoLearners says that a new member counts towards the majority before it has started.
	NoLearners bool `json:"noLearners,omitempty"`
	// CannotRecover says that the application cannot go on from one member after the majority is lost.
	CannotRecover bool `json:"cannotRecover,omitempty"`
	// MaxVoters is the most voters that the application allows, or 0. A reporter that gives it starts no founder of a larger placement.
	MaxVoters int32 `json:"maxVoters,omitempty"`
	// LastRefusal is why the change that the document asks for has not been made.
	LastRefusal   string      `json:"lastRefusal,omitempty"`
	HeartbeatTime metav1.Time `json:"heartbeatTime,omitzero"`
	// RestSeconds says that the ensemble is at rest, and that the next heartbeat may take this long. Any change is still reported at once.
	RestSeconds int32 `json:"restSeconds,omitempty"`

	// Members is optional. It tells of each member in the reporter's placement document, in the order of the ids.
	Members []MemberStatus `json:"members,omitempty"`
	// Alarms are the application's own, such as AlarmNoSpace.
	Alarms []string `json:"alarms,omitempty"`
	// Warnings are copied into the placement document. They stop nothing.
	Warnings []string `json:"warnings,omitempty"`
}

// Rest is how long past ReportLifetime the report shows how the ensemble stands, unless a newer one does. No step begins on it then.
func (s *MembershipStatus) Rest() time.Duration {
	return min(max(0, time.Duration(s.RestSeconds)*time.Second), LongestRest)
}

// MemberStatus is what a reporter knows of one member.
type MemberStatus struct {
	ID int32 `json:"id"`
	// Name, Cluster, Address, State and Since are as in the reporter's placement document.
	// A hub that was restored from an old backup learns the members from them.
	Name    string      `json:"name,omitempty"`
	Cluster string      `json:"cluster,omitempty"`
	Address string      `json:"address,omitempty"`
	State   MemberState `json:"state,omitempty"`
	Since   int64       `json:"since,omitempty"`

	// Reaches lists the members that this one heard from in its last round, itself included. Empty means unknown.
	Reaches []int32 `json:"reaches,omitempty"`
	// UnreachableSince is when the member was first missing from Reachable, and zero while it is listed there.
	// It is on the reporter's clock, so compare it only with the HeartbeatTime of the same report.
	UnreachableSince metav1.Time `json:"unreachableSince,omitzero"`
	// Trouble is this member's own, such as "its agent does not answer".
	Trouble string `json:"trouble,omitempty"`
	// Version is that of the member's server.
	Version string `json:"version,omitempty"`
	// RoundTripMicroseconds is what the reporter measures from itself to this member. Zero means unknown.
	RoundTripMicroseconds int64 `json:"roundTripMicroseconds,omitempty"`

	// Wants lists the member's wishes to stop, with or without a Turn.
	Wants []TurnRequest `json:"wants,omitempty"`
	// Returned is the ticket of the member's Turn, once the member can never use it again.
	// What the report says of this member must be no older than that.
	Returned string `json:"returned,omitempty"`
	// Guarded says that the member's pod can be evicted only during its Turn.
	Guarded bool `json:"guarded,omitempty"`
	// Refused is what is wrong with a new configuration, which the member does not use. No member restarts for one meanwhile.
	Refused string `json:"refused,omitempty"`
	// Loaded has the hexadecimal SHA-256 of each file, by name, that the server read as it started. It leaves out passwords
	// and private keys.
	Loaded map[string]string `json:"loaded,omitempty"`
	// CertificateExpires is when the member's certificate, or the authority that signed it, stops being valid.
	CertificateExpires metav1.Time `json:"certificateExpires,omitzero"`
}

// MembershipReportList is a list of MembershipReports.
type MembershipReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MembershipReport `json:"items"`
}

// AddToScheme registers MembershipReport with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion, &MembershipReport{}, &MembershipReportList{})
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}

// DeepCopy returns a copy that shares no memory with r.
func (r *MembershipReport) DeepCopy() *MembershipReport {
	out := *r
	r.DeepCopyInto(&out.ObjectMeta)
	out.Status.Voters = slices.Clone(r.Status.Voters)
	out.Status.Learners = slices.Clone(r.Status.Learners)
	out.Status.Reachable = slices.Clone(r.Status.Reachable)
	out.Status.Alarms = slices.Clone(r.Status.Alarms)
	out.Status.Warnings = slices.Clone(r.Status.Warnings)
	out.Status.Members = slices.Clone(r.Status.Members)
	for i, member := range r.Status.Members {
		out.Status.Members[i].Reaches = slices.Clone(member.Reaches)
		out.Status.Members[i].Wants = slices.Clone(member.Wants)
		out.Status.Members[i].Loaded = maps.Clone(member.Loaded)
	}
	return &out
}

// DeepCopyObject implements runtime.Object.
func (r *MembershipReport) DeepCopyObject() runtime.Object { return r.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *MembershipReportList) DeepCopyObject() runtime.Object {
	out := &MembershipReportList{TypeMeta: l.TypeMeta, Items: make([]MembershipReport, len(l.Items))}
	l.DeepCopyInto(&out.ListMeta)
	for i := range l.Items {
		out.Items[i] = *l.Items[i].DeepCopy()
	}
	return out
}
