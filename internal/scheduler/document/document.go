// Package document stores a placement, with all that a restarted scheduler needs, as one checked string.
package document

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Document is a placement document with its progress decoded.
type Document struct {
	v1alpha1.Placement
	Memory Memory
}

// Memory is the document's progress. A field may be added, but never renamed or given a new meaning.
type Memory struct {
	// Revision rises with every write, so that what is derived from an old document never replaces newer objects.
	Revision int64 `json:"revision,omitempty"`
	steps.Progress
	// Term is the affinity term that the placement follows.
	Term string `json:"term,omitempty"`
	// BetterSince is when a better placement became available.
	BetterSince time.Time `json:"betterSince,omitzero"`
	// Answered is the last rescheduleTriggeredAt that has been acted on.
	Answered time.Time `json:"answered,omitzero"`
	Override Override  `json:"override,omitzero"`
	Zones    Zones     `json:"zones,omitzero"`
	Peers    Peers     `json:"peers,omitzero"`
	// Pins has, by host, what its update is confined to. Of the hosts with one template, only the first has its text.
	Pins map[string]Pods `json:"pins,omitempty"`
	// Switch is set for a while after a workload was taken over with the full count in each of several clusters.
	Switch Switch `json:"switch,omitzero"`
	// Estimates is what the estimators last said, for `explain`.
	Estimates []Estimate `json:"estimates,omitempty"`
}

// Switch is what ran when another scheduler's copies were taken over as one workload.
type Switch struct {
	At       time.Time `json:"at"`
	Clusters int32     `json:"clusters"`
	// Replicas is the count in each of them.
	Replicas int32 `json:"replicas"`
}

// Override is what the generated OverridePolicy sets, apart from each host's own numbers.
type Override struct {
	// Ordinals gives each host its ordinal block, and retains claims.
	Ordinals bool `json:"ordinals,omitempty"`
	// Rolling lets a partition hold back template changes. Partition is the user's own.
	Rolling   bool  `json:"rolling,omitempty"`
	Partition int32 `json:"partition,omitempty"`
	// Affinity is the JSON value to put at AffinityPath.
	AffinityPath string `json:"affinityPath,omitempty"`
	Affinity     string `json:"affinity,omitempty"`
}

// Estimate is one estimator's answer, reduced to what rarely changes.
type Estimate struct {
	Cluster string `json:"cluster"`
	Source  string `json:"source"`
	// Capacity counts the replicas held too, and stops at the workload's count.
	Capacity      int32    `json:"capacity"`
	Architectures []string `json:"architectures,omitempty"`
	Silent        bool     `json:"silent,omitempty"`
	// Limit is why no more fit.
	Limit string `json:"limit,omitempty"`
}

// MaxSize leaves room for other annotations within the API server's 256 KiB.
const MaxSize = 200 << 10

const checksumKey = `,"checksum":"`

// State returns the planner's part of the document.
func (d *Document) State() steps.State {
	return steps.State{
		EnsembleID: d.EnsembleID, Epoch: d.Epoch, Bootstrapped: d.Bootstrapped, InheritsClaims: d.InheritsClaims,
		Members: d.Members, Turns: d.Turns, Progress: d.Memory.Progress,
	}
}

// WaitsForUser reports whether the next step needs the user's word, which may never come.
func (d *Document) WaitsForUser() bool {
	return d.Awaiting != "" || d.Reason == v1alpha1.ReasonStepsPaused
}

// IsAtAStandstill reports whether the workload is held or waits for the user, so that a goal may never begin.
func (d *Document) IsAtAStandstill() bool { return d.WaitsForUser() || d.Phase == v1alpha1.PhaseHeld }

// Tolerance is how many more replicas can fail before the workload has too few. It is negative once it has.
func (d *Document) Tolerance() int32 {
	var ready int32
	for _, cluster := range d.Clusters {
		ready += cluster.Ready
	}
	if d.Mode != v1alpha1.ModeQuorum {
		return ready - max(1, d.MinAvailable)
	}
	// A document of the first release has no count of voters.
	voters := model.Voters{Count: int32(len(d.Members) - len(d.joiners())), Ready: ready}
	if d.Voters != nil {
		voters = model.Voters(*d.Voters)
	}
	// A reader that has newer news of a cluster lowers that cluster's count. A hub that is behind does not know every cluster.
	if !d.Behind {
		voters.Ready = min(voters.Ready, ready)
	}
	// The default min-available is a majority of the replicas asked for, which a scale has yet to reach.
	if d.MinAvailable <= d.Quorum {
		return voters.Spare(0)
	}
	return voters.Spare(d.MinAvailable)
}

func (d *Document) joiners() []v1alpha1.Member {
	return slices.DeleteFunc(slices.Clone(d.Members), func(m v1alpha1.Member) bool { return m.State != v1alpha1.MemberJoining })
}

// Encode returns the text of the binding's annotation.
func (d *Document) Encode() string {
	placement := d.Placement
	placement.Progress, placement.Checksum = mustMarshal(d.Memory), ""
	body := bytes.TrimSuffix(mustMarshal(placement), []byte("}"))
	return string(body) + checksumKey + checksum(body) + `"}`
}

// Public returns the document without what only the scheduler reads.
func (d *Document) Public() v1alpha1.Placement {
	placement := d.Placement
	placement.Progress, placement.Checksum = nil, ""
	return placement
}

// Published returns the text that members get. It leaves out what changes from moment to moment.
func (d *Document) Published() string {
	placement := d.steady().Public()
	// Without the reason, a member that is cut off would take any hold for a lost majority.
	placement.HeldWithMajority = d.Phase == v1alpha1.PhaseHeld && d.Voters != nil && model.Voters(*d.Voters).HasMajority()
	return string(mustMarshal(placement))
}

// Recovery returns a copy from which Decode can restore the document.
func (d *Document) Recovery() string {
	recovery := d.steady()
	recovery.Memory.Revision, recovery.Memory.Estimates = 0, nil
	return recovery.Encode()
}

func (d *Document) steady() *Document {
	steady := *d
	steady.Reason, steady.Message, steady.Warnings, steady.NotBefore, steady.Awaiting = "", "", nil, nil, ""
	steady.Voters, steady.Behind, steady.Unready, steady.CertificateExpires = nil, false, nil, nil
	steady.Clusters = slices.Clone(d.Clusters)
	for i := range steady.Clusters {
		steady.Clusters[i].Ready, steady.Clusters[i].Down = 0, false
	}
	return &steady
}

// Decode reads what Encode wrote, in this version or any other, and refuses anything else.
func Decode(text string) (*Document, error) {
	placement, err := v1alpha1.ParsePlacement([]byte(text))
	if err != nil {
		return nil, err
	}
	if !isSealed(text, placement.Checksum) && !isSealed(compacted(text), placement.Checksum) {
		return nil, errors.New("the placement document does not match its checksum, so it has been edited")
	}
	document := &Document{Placement: *placement}
	if err := json.Unmarshal(placement.Progress, &document.Memory); err != nil {
		return nil, fmt.Errorf("the placement document's progress is not valid: %w", err)
	}
	document.Placement = document.Public()
	state := document.State()
	if err := state.Validate(); err != nil {
		return nil, fmt.Errorf("the placement document contradicts itself: %w", err)
	}
	return document, nil
}

// isSealed checks the text itself, so that the checksum covers fields that this version does not know.
func isSealed(text, sum string) bool {
	body, found := strings.CutSuffix(text, checksumKey+sum+`"}`)
	return found && checksum([]byte(body)) == sum
}

// compacted undoes what saving valid JSON from an editor can do to it.
func compacted(text string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(strings.TrimPrefix(text, "\ufeff"))) != nil {
		return ""
	}
	return compact.String()
}

func checksum(body []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(body)) }

// mustMarshal encodes this package's own types, which always can be.
func mustMarshal[T Memory | v1alpha1.Placement](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
