// Package scheduler is the one way from a binding to a decision. The controller,
// `plan`, the simulator and the benchmarks all go through it. It writes nothing.
//
// cycle.go has the stages in their order. Each is a package below this one, and returns a value that later stages only read.
package scheduler

import (
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// Options configure a Scheduler.
type Options struct {
	Plugins *pluginset.Set
	// Estimator may be nil.
	Estimator client.Estimator
	// MaxRebalances is how many ensembles may rebalance at once. Zero is no limit.
	MaxRebalances int
}

// Scheduler makes decisions. It is safe for concurrent use.
type Scheduler struct {
	Options
	world  world
	filter *candidates.Filter
	ledger *capacity.SharedLedger
}

// New returns a scheduler that has promised nothing yet.
func New(options Options) *Scheduler { return newIn(actual{}, options) }

func newIn(world world, options Options) *Scheduler {
	return &Scheduler{Options: options, world: world, filter: candidates.NewFilter(), ledger: capacity.NewSharedLedger()}
}

// Hub is what the cycle may ask of the control plane, when the binding does not say enough.
type Hub interface {
	observe.Hub
	estimates.Hub
}

// Input is one binding and what surrounds it. The cycle changes none of it.
type Input struct {
	// Binding may be a ClusterResourceBinding, converted. Its spec must have a placement.
	Binding *workv1alpha2.ResourceBinding
	// Annotations are the policy's.
	Annotations map[string]string
	Fleet       *clusters.Fleet
	Hub         Hub
	Existing    delivery.Existing
	// Hosting is, for a resource that runs nothing, where its policy's workloads are. It is nil if the policy has none.
	Hosting []string
	Now     time.Time
	// SilencePatience is the least time until a silent estimator is to be asked again.
	SilencePatience time.Duration
	// Explain asks for a verdict on every cluster.
	Explain bool
}

// Decision is what to write.
type Decision struct {
	// Document is nil for a resource that runs nothing, and when the stored one is damaged.
	Document *document.Document
	// Annotation is the document's text.
	Annotation string
	Clusters   []workv1alpha2.TargetCluster
	// Term is the affinity term in use.
	Term string
	// Held is why the scheduler will not act, or nil.
	Held *framework.Refusal
	// Note is a warning about a resource that has no document to carry it, or "".
	Note string
	// Leader is the member that a report names, or zero.
	Leader int32
	// Previous is the document as it was stored, if it could be read.
	Previous *document.Document
	// Basis is what the decision started from: Previous, or else the recovery copy or a blank document.
	Basis *document.Document
	// Wake is when time alone can change the decision, or zero.
	Wake time.Time
	// WantsRoom says that more room in some cluster could change the decision.
	WantsRoom bool
	// MetSilence says that an estimator gave no answer.
	MetSilence bool
	Verdicts   []explain.Verdict
	// Reservation is the room that the decision takes. Commit it once the decision is stored, and otherwise roll it back.
	Reservation capacity.Reservation
}
