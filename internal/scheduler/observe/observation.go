package observe

import (
	"cmp"
	"context"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Hub is what is asked of the control plane, when the binding does not say enough.
type Hub interface {
	// Template reads a workload of any kind but a custom one.
	Template(ctx context.Context, kind settings.Kind, resource workv1alpha2.ObjectReference) (*workload.Template, error)
	// Divisible reports whether a custom kind has a ReviseReplica hook.
	Divisible(ctx context.Context, resource workv1alpha2.ObjectReference) (bool, error)
}

// Observation is a subject that can be placed. The later stages only read it.
type Observation struct {
	*Subject
	Clock deadline.Clock
	// PlacementDigest identifies the policy's placement.
	PlacementDigest string

	// The rest is zero for a resource without replicas.

	// PolicyDigest identifies the placement together with the settings.
	PolicyDigest string
	Template     *workload.Template
	Architecture Architecture
	// Override is what the workload's OverridePolicy must set.
	Override document.Override
	// Peers is what the lists that the policy adds to the ConfigMap must be written from.
	Peers document.Peers
	// Delivery is how far the stored document has got.
	Delivery delivery.Seen
	// Writes is nil unless the policy says where an ensemble's clients are, or where its leader should be.
	Writes *framework.Writes
	// Predecessor is nil unless a deleted ensemble had the name, and this one has yet to be placed.
	Predecessor *Predecessor
	// Details is zero if the hub is no Inspector.
	Details Details
	// PublishedTarget is the target in the binding's document, or nil if it has none for the present count.
	PublishedTarget *v1alpha1.Target
}

// Observe reads the workload. It returns a *framework.Refusal for what cannot be placed anywhere.
func Observe(ctx context.Context, subject *Subject, hub Hub) (*Observation, error) {
	if subject.invalid != nil {
		return nil, subject.invalid
	}
	seen := &Observation{Subject: subject, Clock: deadline.ClockAt(subject.Now), PlacementDigest: settings.Hash(subject.Spec.Placement)}
	if !seen.HasReplicas() {
		return seen, nil
	}
	if refusal := subject.checkHeldCopies(); refusal != nil {
		return nil, refusal
	}
	if err := subject.checkDivisible(ctx, hub); err != nil {
		return nil, err
	}
	if refusal := cmp.Or(checkLimits(subject), checkPeerLists(subject)); refusal != nil {
		return nil, refusal
	}
	template, err := readTemplate(ctx, subject, hub)
	if err != nil {
		return nil, err
	}
	if refusal := cmp.Or(checkPodManagement(subject, template), checkOrdinals(subject, template)); refusal != nil {
		return nil, refusal
	}
	architecture, refusal := architectureOf(subject.Settings, template)
	if refusal != nil {
		return nil, refusal
	}

	subject.completePod(template)
	seen.PolicyDigest = subject.Settings.Digest(seen.PlacementDigest)
	seen.Template, seen.Architecture, seen.Override = template, architecture, overrideOf(subject.Settings, template)
	if refusal := seen.checkOverwrite(); refusal != nil {
		return nil, refusal
	}
	if seen.Predecessor, refusal = seen.readPredecessor(); refusal != nil {
		return nil, refusal
	}
	seen.Delivery = delivery.Observe(subject.Stored, subject.Existing)
	seen.Writes, seen.Peers = seen.writes(), seen.peers()
	if inspector, can := hub.(Inspector); can {
		seen.Details = seen.inspect(ctx, inspector)
	}
	if previous := subject.Previous; previous != nil && previous.Replicas == subject.Spec.Replicas {
		seen.PublishedTarget = previous.Target
	}
	return seen, nil
}

// HasReplicas is false for a Secret, a CronJob and the like.
func (o *Observation) HasReplicas() bool { return o.Settings.Kind.HasReplicas() }

// JobHasStarted is true as soon as a Job, or its like, is dispatched, since it may have run before its status comes back.
func (o *Observation) JobHasStarted() bool {
	return o.Settings.NeverMoves() && len(o.Dispatched) > 0 && o.Stored.Memory.Goal == nil
}

// Survives lists the levels that a placement of the workload survives. It never returns nil.
func (o *Observation) Survives(counts model.Counts) []v1alpha1.Level {
	total := counts.Total()
	if total == 0 {
		return []v1alpha1.Level{}
	}
	return topology.Survives(o.Settings.Levels, o.Fleet.Sites(counts), o.Settings.Needed(total))
}
