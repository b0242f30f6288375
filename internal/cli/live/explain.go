package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// Explain returns a workload's status with a verdict on every cluster. It runs the
// scheduler's own cycle, on what the estimators last told the scheduler, and writes nothing.
func (h *Hub) Explain(
	ctx context.Context, plugins *pluginset.Set, binding *workv1alpha2.ResourceBinding, objects []*clusterv1alpha1.Cluster,
) (view.Report, error) {
	report := h.Status([]*workv1alpha2.ResourceBinding{binding}, objects)[0]
	if !h.IsOurs(binding) {
		return report, Refusal(fmt.Sprintf("%s is placed by %s; `status --audit` shows its risks, and `plan` what %s would do",
			report.Name(), report.Scheduler, h.SchedulerName))
	}
	policy, err := hub.GetPolicy(ctx, h.Client, binding)
	if err != nil {
		return report, fmt.Errorf("reading the policy of %s: %w", report.Name(), err)
	}
	doc, damage := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
	if damage != nil || policy == nil || binding.Spec.Placement == nil {
		// No cluster was judged, and the status says why.
		return report, nil
	}
	decider := scheduler.New(scheduler.Options{Plugins: plugins, Estimator: replay{doc}})
	now := time.Now()
	// Other workloads' reservations and members bear on room and scores. Not everyone may see them.
	if others, err := hub.ListBindings(ctx, h.Client); err == nil {
		for _, other := range others {
			if h.IsOurs(other) {
				decider.Recall(other, now)
			}
		}
	}
	decision, err := decider.Decide(ctx, scheduler.Input{
		Binding: binding, Annotations: policy.Annotations, Fleet: clusters.NewFleet(objects...),
		Hub: hub.NewReader(h.Client, h.Client), Now: now, Explain: true,
	})
	if err != nil {
		return report, fmt.Errorf("judging the clusters for %s: %w", report.Name(), err)
	}
	report.Verdicts = decision.Verdicts
	if decision.Verdicts == nil && decision.Held != nil && decision.Held.Message != report.Message {
		report.Warnings = append(report.Warnings, "no cluster can be judged: "+decision.Held.Message)
	}
	return report, nil
}

// replay is an estimator that repeats the answers kept in a document, since a terminal cannot reach the real ones.
type replay struct{ doc *document.Document }

func (r replay) estimateOf(cluster string) *document.Estimate {
	if i := slices.IndexFunc(r.doc.Memory.Estimates, func(e document.Estimate) bool { return e.Cluster == cluster }); i >= 0 {
		return &r.doc.Memory.Estimates[i]
	}
	return nil
}

func (r replay) Serves(cluster *clusterv1alpha1.Cluster) bool {
	return r.estimateOf(cluster.Name) != nil
}

func (r replay) Estimate(_ context.Context, clusters []*clusterv1alpha1.Cluster, _ client.Query) map[string]client.Answer {
	held := model.Counts{}
	for _, cluster := range r.doc.Clusters {
		held[cluster.Name] = cluster.Replicas
	}
	enough := r.doc.Replicas
	if r.doc.Mode == v1alpha1.ModeQuorum {
		enough = min(enough, model.MaxPerCluster)
	}
	answers := map[string]client.Answer{}
	for _, cluster := range clusters {
		estimate := r.estimateOf(cluster.Name)
		answer := client.Answer{Source: client.Source(estimate.Source), Architectures: estimate.Architectures}
		if estimate.Silent {
			answer.Err = errors.New("the estimator did not answer the scheduler")
			answers[cluster.Name] = answer
			continue
		}
		answer.Scheduled = held[cluster.Name]
		// The stored capacity stops at what the workload could use, so reaching that proves no limit.
		if answer.Fits = max(0, estimate.Capacity-answer.Scheduled); estimate.Capacity >= enough {
			answer.Fits = capacity.Unlimited
		}
		answer.FitsByArchitecture = map[string]int32{}
		for _, architecture := range estimate.Architectures {
			answer.FitsByArchitecture[architecture] = min(answer.Fits, r.doc.Replicas)
		}
		if estimate.Limit != "" {
			answer.Refusals = []client.Refusal{{Reason: estimate.Limit}}
		}
		answers[cluster.Name] = answer
	}
	return answers
}
