// Package framework adds to Karmada's Filter and Score extension points the one
// that they lack: Assign, which turns candidates into replica counts.
//
// A plugin is any value with a Name that implements Karmada's FilterPlugin, its
// ScorePlugin, this package's AssignPlugin, or several of them. Package app
// builds a scheduler that runs it.
package framework

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// AssignPlugin divides replicas among candidates. Exactly one is enabled.
type AssignPlugin interface {
	Name() string
	// Assign returns a count for each of the request's candidates, in their
	// order, or a *Refusal when no placement is valid. It is a pure function, and
	// keeps nothing of the request. When the held counts are valid and no other
	// placement is better under rules 2 to 5, it returns the held counts.
	Assign(request *Request) ([]int32, error)
}

// Request is one placement problem. docs/placement.md numbers the rules.
type Request struct {
	// Key names the workload. It breaks the last ties, so that equal workloads spread out.
	Key      string
	Replicas int32
	Mode     v1alpha1.Mode
	// MinAvailable is how many replicas must outlive a domain's loss. Quorum mode needs a majority as well.
	MinAvailable int32
	// Levels are the levels that count, from the widest to v1alpha1.LevelCluster.
	Levels []v1alpha1.Level
	// Survive is the part of Levels whose loss must be survived.
	Survive    []v1alpha1.Level
	MajorityIn *MajorityIn
	Groups     []GroupLimit
	// AtMost counts a replica against every domain that it might be in.
	AtMost []Bound
	// AtLeast counts only the clusters that lie wholly in a domain. Each of its bounds names one.
	AtLeast []Bound
	// ToleratesExcess lets a domain exceed AtMost as far as its candidates' Min already does. A failover sets it.
	ToleratesExcess bool
	// Writes turns rule 4a on, in Quorum mode, if it has ClientsIn. It is nil unless the policy sets clients-in or leader-in.
	Writes   *Writes
	Division Division
	// OddSpread turns rule 7 on.
	OddSpread bool
	// FewestMoves puts rule 6 straight after rule 1, so that only what must move does.
	FewestMoves bool
	Candidates  []Candidate
}

// MajorityIn asks for a majority inside one domain.
type MajorityIn struct {
	Level v1alpha1.Level
	// Domain is empty when any one domain will do.
	Domain string
}

// GroupLimit bounds how many domains of a level get replicas. Zero is no bound.
// Its level need not be one of the request's Levels.
type GroupLimit struct {
	Level    v1alpha1.Level
	Min, Max int32
}

// Division is how rule 8 shares out what the earlier rules leave open.
type Division int

// The divisions.
const (
	// DivideEvenly takes the most even placement.
	DivideEvenly Division = iota
	// DivideByRoom shares in proportion to each candidate's Capacity.
	DivideByRoom
	// DivideAmongFewest uses as few clusters as it can.
	DivideAmongFewest
)

// Candidate is a cluster that may hold replicas.
type Candidate struct {
	Name          string
	Location      *Location
	Architectures []string
	// Held is how many replicas the cluster has now. It can exceed Max.
	Held int32
	// Min and Max bound the cluster's count.
	Min, Max int32
	// Preferred is how many of the cluster's replicas would run on the preferred architecture.
	Preferred int32
	// Capacity is the replicas held plus the room for more, before any limit on counts.
	Capacity int32
	// Weight is the static weight: positive for every candidate whose Max is, or zero for all.
	Weight int64
	// Score is the sum of the Score plugins' results.
	Score int64
}

// Location is where a cluster is. An empty field is unknown.
type Location struct {
	Provider string
	Region   string
	// Zones is sorted.
	Zones  []string
	Labels map[string]string
	// Spread is nil unless the workload's pods are spread over the zones, or can be.
	Spread *ZoneSpread
}

// Refusal says why no placement is valid.
type Refusal struct {
	Reason v1alpha1.Reason
	// Message names the cause and the fix.
	Message string
}

func (r *Refusal) Error() string { return r.Message }
