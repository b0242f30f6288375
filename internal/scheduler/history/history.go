// Package history keeps a workload's latest changes in an annotation of its binding. It is written
// in one patch with the placement document, and no decision reads it.
package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// Annotation is the binding's. Its text is no part of the API.
const Annotation = v1alpha1.Group + "/history"

const (
	// Each kind has its own limit, so that a leader or a phase that flaps leaves the members' changes alone.
	keptOfEnsemble = 20
	// A hub can have very many Stateless workloads, and the scheduler holds every binding in memory.
	keptOfStateless = 5
	longestCause    = 240
)

// Kind is what has changed.
type Kind string

// The kinds.
const (
	KindPhase  Kind = "Phase"
	KindMember Kind = "Member"
	KindLeader Kind = "Leader"
)

// The states that only the history gives a member.
const (
	// Gone is the last.
	Gone = "Gone"
	// Updating says that its cluster is opened to a new template.
	Updating = "Updating"
	// Stopping says that it has a turn.
	Stopping = "Stopping"
)

// Entry is one change. A field may be added, but never renamed or given a new meaning.
type Entry struct {
	// Time is when the scheduler learned of the change.
	Time  time.Time `json:"time"`
	Epoch int64     `json:"epoch"`
	Kind  Kind      `json:"kind"`
	// ID, Member and Cluster name the member that has changed, or the new leader.
	ID      int32  `json:"id,omitempty"`
	Member  string `json:"member,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// State is the new phase, or the member's new state.
	State  string          `json:"state,omitempty"`
	Reason v1alpha1.Reason `json:"reason,omitempty"`
	Cause  string          `json:"cause,omitempty"`
}

// Decode reads the annotation, which may be empty. The oldest entry comes first.
func Decode(text string) ([]Entry, error) {
	entries := []Entry{}
	if text == "" {
		return entries, nil
	}
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, fmt.Errorf("the binding's annotation %s cannot be read, and the next change starts it afresh: %w", Annotation, err)
	}
	return entries, nil
}

// Update is what one decision changes.
type Update struct {
	Before, After *document.Document
	// Leader is the id that a report names, or zero.
	Leader int32
	Now    time.Time
}

// Record returns the annotation with the update's changes added.
func Record(text string, u Update) string {
	changes := u.Changes()
	if len(changes) == 0 && u.Leader == 0 {
		return text
	}
	// Nothing depends on the history, so an edited one must not hold a workload up.
	entries, _ := Decode(text)
	if changes = append(changes, u.leaderChange(lastLeader(entries))...); len(changes) == 0 {
		return text
	}
	kept := keptOfStateless
	if u.After.Mode == v1alpha1.ModeQuorum {
		kept = keptOfEnsemble
	}
	encoded, err := json.Marshal(latest(append(entries, changes...), kept))
	if err != nil {
		return text
	}
	return string(encoded)
}

func lastLeader(entries []Entry) *Entry {
	for i, entry := range slices.Backward(entries) {
		if entry.Kind == KindLeader {
			return &entries[i]
		}
	}
	return nil
}

// latest keeps that many of each kind.
func latest(entries []Entry, kept int) []Entry {
	left := map[Kind]int{}
	for _, entry := range entries {
		left[entry.Kind]++
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		left[entry.Kind]--
		return left[entry.Kind] >= kept
	})
}
