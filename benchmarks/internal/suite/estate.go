package suite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/memoryhub"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	schedulerhub "github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

const (
	// Each of the teams has a namespace, and a policy that names some of the clusters.
	teams, teamClusters = 100, 20
	// One workload in so many is an ensemble of five. The rest are Deployments of three.
	ensembleEvery = 5
)

// estate is a fleet's workloads at rest.
type estate struct {
	clusters []*clusterv1alpha1.Cluster
	policies []*policyv1alpha1.PropagationPolicy
	bindings []*workv1alpha2.ResourceBinding
	// bareHeap is the harness's own, from before any scheduler ran. One that has just been stopped holds its memory for a while.
	bareHeap int64
}

// newEstate places workloads with our cycle, and puts into the hub all that a real one would then hold.
func newEstate(ctx context.Context, random *rand.Rand, clusterCount, workloads int, hub *memoryhub.Hub) (*estate, error) {
	e := &estate{clusters: seeded.Clusters(random, clusterCount, regions)}
	for team := range teams {
		placement := seeded.EqualWeights()
		placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{}
		for _, i := range random.Perm(len(e.clusters))[:teamClusters] {
			placement.ClusterAffinity.ClusterNames = append(placement.ClusterAffinity.ClusterNames, e.clusters[i].Name)
		}
		policy := policyFor(fmt.Sprint("team-", team), ourScheduler, placement)
		policy.Labels = map[string]string{policyv1alpha1.PropagationPolicyPermanentIDLabel: policy.Name}
		e.policies = append(e.policies, policy)
	}
	decider, err := deciders.NewCycle()
	if err != nil {
		return nil, err
	}
	// The clock stands still, so that reservations last and do the work of the Clusters' summaries, which do not change.
	fleet, now := clusters.NewFleet(e.clusters...), time.Now()
	for i := range workloads {
		policy := e.policies[random.IntN(teams)]
		w := seeded.Workload{Kind: seeded.Deployment, Namespace: policy.Namespace, Name: fmt.Sprint("app-", i), Replicas: 3}
		if i%ensembleEvery == 0 {
			w.Kind, w.Replicas = seeded.Ensemble, 5
		}
		input := scheduler.Input{
			Binding: w.Binding(random, policy.Name, &policy.Spec.Placement), Annotations: policy.Annotations,
			Fleet: fleet, Hub: seeded.Hub{}, Now: now,
		}
		if err := settle(ctx, decider, &input); err != nil {
			return nil, err
		}
		seen := (&schedulerhub.Policy{Annotations: policy.Annotations}).SeenSettings(input.Binding)
		input.Binding.Annotations[schedulerhub.AnnotationSeenSettings] = seen
		objects, err := objectsOf(w, input.Binding, &input.Existing)
		if err == nil {
			err = hub.Put(objects...)
		}
		if err != nil {
			return nil, err
		}
		e.bindings = append(e.bindings, input.Binding)
	}
	return e, nil
}

// offerTo puts the Clusters and policies into the hub, and the bindings as a scheduler would have left them.
func (e *estate) offerTo(c contender, hub *memoryhub.Hub) (err error) {
	for _, cluster := range e.clusters {
		err = errors.Join(err, hub.Put(cluster))
	}
	for _, policy := range e.policies {
		err = errors.Join(err, hub.Put(policy))
	}
	for _, binding := range e.bindings {
		binding, adoptErr := c.adopt(binding)
		err = errors.Join(err, adoptErr, hub.Put(binding))
	}
	return err
}

// settle runs the cycle until the workload is stable, under a Karmada that does everything at once.
func settle(ctx context.Context, decider *scheduler.Scheduler, input *scheduler.Input) error {
	const mostSteps = 10
	binding := input.Binding
	for range mostSteps {
		if err := ctx.Err(); err != nil {
			return err
		}
		decision, err := decider.Decide(ctx, *input)
		if err != nil {
			return err
		}
		if decision.Held != nil {
			return fmt.Errorf("%s is held: %w", binding.Name, decision.Held)
		}
		binding.Annotations[v1alpha1.AnnotationPlacement], binding.Spec.Clusters = decision.Annotation, decision.Clusters
		binding.Generation++
		deliver(delivery.Plan(decision.Document, &input.Existing), binding, &input.Existing)
		reflectStatus(binding)
		if decision.Document.Phase == v1alpha1.PhaseStable {
			return nil
		}
	}
	return fmt.Errorf("%s is not stable after %d decisions: %s", binding.Name, mostSteps, binding.Annotations[v1alpha1.AnnotationPlacement])
}

func deliver(writes []delivery.Write, binding *workv1alpha2.ResourceBinding, existing *delivery.Existing) {
	for _, write := range writes {
		if write.Override != nil {
			existing.Override = write.Override
			continue
		}
		generated := *write.Work
		generated.Applied = true
		replaced := func(p delivery.GeneratedWork) bool { return p.Kind == generated.Kind && p.Cluster == generated.Cluster }
		existing.Generated = append(slices.DeleteFunc(existing.Generated, replaced), generated)
	}
	existing.Works = map[string]delivery.Work{}
	for _, target := range binding.Spec.Clusters {
		var rule delivery.Rule
		if existing.Override != nil {
			rule = existing.Override.Rules[target.Name]
		}
		existing.Works[target.Name] = delivery.Work{OrdinalStart: rule.OrdinalStart, Rule: rule}
	}
}

func succeeded(condition, reason, message string) metav1.Condition {
	return metav1.Condition{
		Type: condition, Status: metav1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
}

func reflectStatus(binding *workv1alpha2.ResourceBinding) {
	binding.Status = workv1alpha2.ResourceBindingStatus{
		SchedulerObservedGeneration: binding.Generation, LastScheduledTime: new(metav1.Now()),
		Conditions: []metav1.Condition{
			succeeded(workv1alpha2.Scheduled, workv1alpha2.BindingReasonSuccess, "Binding has been scheduled successfully."),
			succeeded(workv1alpha2.FullyApplied, "FullyAppliedSuccess", "All works have been successfully applied"),
		},
	}
	for _, target := range binding.Spec.Clusters {
		status := fmt.Appendf(nil, `{"availableReplicas":%d,"generation":%d,"readyReplicas":%[1]d,"replicas":%[1]d,`+
			`"resourceTemplateGeneration":1,"updatedReplicas":%[1]d}`,
			target.Replicas, binding.Generation)
		binding.Status.AggregatedStatus = append(binding.Status.AggregatedStatus, workv1alpha2.AggregatedStatusItem{
			ClusterName: target.Name, Applied: true, Health: workv1alpha2.ResourceHealthy, Status: &runtime.RawExtension{Raw: status},
		})
	}
}
