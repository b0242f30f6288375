package decisions_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// world is one workload on a fleet that mostly does as it is told. It need not be realistic, only varied.
type world struct {
	*rand.Rand
	now      time.Time
	clusters map[string]*clusterv1alpha1.Cluster
	answers  map[string]client.Answer
	strategy *policyv1alpha1.ReplicaSchedulingStrategy
	settings map[string]string
	template *workload.Template
	binding  *workv1alpha2.ResourceBinding
	document *document.Document
	existing delivery.Existing
	// generation is the template's, running the one that each cluster's pods have, and reflections counts statuses.
	generation, reflections int64
	running                 map[string]int64
}

func newWorld(seed uint64) *world {
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), generation: 1,
		clusters: map[string]*clusterv1alpha1.Cluster{}, answers: map[string]client.Answer{}, running: map[string]int64{},
	}
	estimated := w.chance(35)
	for _, name := range clusterNames {
		if w.clusters[name] = w.drawCluster(name); estimated && w.chance(80) {
			w.answers[name] = w.drawAnswer(name)
		}
	}
	w.strategy, w.settings, w.template = w.drawStrategy(), w.drawSettings(), workload.FromRequirements(nil)
	w.template.Parallel, w.template.OnDelete, w.template.Partition = w.chance(95), w.chance(10), pick[int32](w, 0, 0, 0, 0, 0, 1)
	if w.chance(4) {
		w.template.Pod.Spec.NodeName = "node"
	}
	kind := pick(w, kinds...)
	w.binding = &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db", Annotations: map[string]string{}},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource:  workv1alpha2.ObjectReference{APIVersion: kind[0], Kind: kind[1], Namespace: "default", Name: "db", UID: "uid"},
			Placement: w.drawPlacement(),
		},
	}
	spec := &w.binding.Spec
	if kind[1] != "Secret" {
		spec.Replicas, spec.ReplicaRequirements = pick[int32](w, 1, 3, 3, 3, 4, 5, 5, 7), &workv1alpha2.ReplicaRequirements{}
	}
	if kind[1] == "Pod" {
		spec.Replicas = 1
	}
	if w.chance(20) {
		spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: spec.Replicas / 2}, {Name: "b", Replicas: (spec.Replicas + 1) / 2}}
		w.reflect()
	}
	return w
}

func (w *world) input(explain bool) scheduler.Input {
	return scheduler.Input{
		Binding: w.binding, Annotations: w.settings, Fleet: clusters.NewFleet(slices.Collect(maps.Values(w.clusters))...),
		Hub: w, Existing: w.existing, Hosting: []string{"e"}, Now: w.now, Explain: explain,
	}
}

// previewInput has what `plan` can read from files: no Works and no status.
func (w *world) previewInput() scheduler.Input {
	input := w.input(true)
	input.Binding, input.Existing = w.binding.DeepCopy(), delivery.Existing{}
	input.Binding.Status = workv1alpha2.ResourceBindingStatus{}
	if w.chance(50) {
		delete(input.Binding.Annotations, v1alpha1.AnnotationPlacement)
	}
	return input
}

func (w *world) store(decision *scheduler.Decision) {
	w.binding = w.binding.DeepCopy()
	w.binding.Spec.Clusters, w.document = slices.Clone(decision.Clusters), decision.Document
	if w.document == nil {
		return
	}
	w.binding.Annotations[v1alpha1.AnnotationPlacement] = decision.Annotation
	if w.document.Awaiting != "" && w.chance(60) {
		w.binding.Annotations[v1alpha1.AnnotationApproved] = w.document.Awaiting
	}
	if w.chance(90) {
		w.existing.Override, w.existing.Generated, w.existing.Heard = nil, nil, map[string]time.Time{}
		for _, write := range delivery.Plan(w.document, &delivery.Existing{}) {
			if write.Override != nil {
				w.existing.Override = write.Override
				continue
			}
			write.Work.Applied, write.Work.Report, w.existing.Heard[write.Work.Cluster] = true, w.report(), w.now
			w.existing.Generated = append(w.existing.Generated, *write.Work)
		}
	}
}

func (w *world) goOn() {
	if w.chance(90) {
		w.reflect()
	}
	w.now = w.now.Add(pick(w, time.Second, time.Second, 3*time.Second, 15*time.Second, 70*time.Second))
	if w.chance(22) {
		w.disturb()
	}
}

func isReady(c *clusterv1alpha1.Cluster) bool {
	return c != nil && c.Status.Conditions[0].Status == metav1.ConditionTrue
}

func (w *world) report() *v1alpha1.MembershipStatus {
	report := &v1alpha1.MembershipStatus{Epoch: w.document.Epoch, HeartbeatTime: metav1.NewTime(w.now), ApplicationID: "one"}
	for _, member := range w.document.Members {
		up := isReady(w.clusters[member.Cluster]) && w.binding.Spec.AssignedReplicasForCluster(member.Cluster) > 0
		if member.State == v1alpha1.MemberActive || member.State == v1alpha1.MemberJoining && up {
			if report.Voters = append(report.Voters, member.ID); up {
				report.Reachable = append(report.Reachable, member.ID)
			}
		}
	}
	if report.QuorumRead = 2*len(report.Reachable) > len(report.Voters); w.chance(1) {
		report.ApplicationID = "another"
	}
	if len(report.Reachable) == 0 {
		return nil
	}
	return report
}

// reflect lets the Works and the status catch up with spec.clusters.
func (w *world) reflect() {
	w.existing.Works, w.binding.Status.AggregatedStatus = map[string]delivery.Work{}, nil
	w.reflections++
	for _, target := range w.binding.Spec.Clusters {
		var rule delivery.Rule
		if override := w.existing.Override; override != nil {
			if rule = override.Rules[target.Name]; rule == (delivery.Rule{}) {
				rule = override.Rules[""]
			}
		}
		w.existing.Works[target.Name] = delivery.Work{Rule: rule, OrdinalStart: rule.OrdinalStart}
		if rule.Partition < delivery.BlockingPartition || w.running[target.Name] == 0 {
			w.running[target.Name] = w.generation
		}
		ready, updated, health := target.Replicas, target.Replicas, workv1alpha2.ResourceHealthy
		if w.chance(8) {
			ready, health = max(0, ready-1), workv1alpha2.ResourceUnhealthy
		}
		if w.running[target.Name] != w.generation {
			updated, health = 0, workv1alpha2.ResourceUnhealthy
		}
		status := fmt.Appendf(nil,
			`{"generation":%d,"resourceTemplateGeneration":%d,"replicas":%d,"readyReplicas":%d,"updatedReplicas":%d,"phase":"Running"}`,
			w.reflections, w.generation, target.Replicas, ready, updated)
		w.binding.Status.AggregatedStatus = append(w.binding.Status.AggregatedStatus, workv1alpha2.AggregatedStatusItem{
			ClusterName: target.Name, Applied: true, Health: health, Status: &runtime.RawExtension{Raw: status},
		})
	}
}

func (w *world) Serves(cluster *clusterv1alpha1.Cluster) bool {
	_, served := w.answers[cluster.Name]
	return served
}

func (w *world) Estimate(_ context.Context, clusters []*clusterv1alpha1.Cluster, _ client.Query) map[string]client.Answer {
	answers := map[string]client.Answer{}
	for _, cluster := range clusters {
		answer := w.answers[cluster.Name]
		if answer.Err == nil && answer.Source == client.SourceQuorum {
			answer.Scheduled = max(0, w.binding.Spec.AssignedReplicasForCluster(cluster.Name)-int32(len(answer.Unschedulable)))
		}
		answers[cluster.Name] = answer
	}
	return answers
}

func (w *world) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	return w.template, nil
}

func (*world) Divisible(context.Context, workv1alpha2.ObjectReference) (bool, error) {
	return true, nil
}

func (*world) Sends(_ context.Context, object client.Reference, _ string, _ bool) (bool, error) {
	return object.Name == "sent", nil
}
